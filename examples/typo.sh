#!/bin/bash
#SBATCH --job-name=count --partition=cpu --time=48:00
wc -l < examples/trian.sh
