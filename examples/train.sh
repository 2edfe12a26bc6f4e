#!/bin/bash
#SBATCH --job-name=train --gres=gpu:1 --time=2:00:00
sleep 600 # stands in for training
