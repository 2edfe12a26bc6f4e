#!/bin/bash
#SBATCH --job-name=sweep --array=1-16 --cpus-per-task=16 --time=1:00:00
sleep 600 # stands in for one point of a parameter sweep
