#!/bin/bash
#SBATCH --gres=gpu:v100:1 --cpus-per-task=16
#SBATCH --mem=32
set -e
#SBATCH --time=8:00:00
sleep 600
