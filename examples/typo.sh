#!/bin/bash
#SBATCH --job-name=typo --partition=cpu --time=10
bash examples/trian.sh
