#!/bin/bash
#SBATCH --job-name=samples --array=1-4 --partition=cpu --time=10
set -e
if [ "$SLURM_ARRAY_TASK_ID" = 3 ]; then
	cat sample3.csv # stands in for a sample whose input is missing
fi
