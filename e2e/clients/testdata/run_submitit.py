"""Runs one function through submitit: on a GPU if the argument is "gpu"."""

import os
import sys

import submitit


def work(a, b):
    gpus = os.environ.get("SLURM_GPUS_ON_NODE", "0")
    cpus = os.environ["SLURM_CPUS_ON_NODE"]
    return f"job={os.environ['SLURM_JOB_ID']} answer={a * b} gpus={gpus} cpus={cpus}"


executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
executor.update_parameters(timeout_min=10)
if sys.argv[1] == "gpu":
    executor.update_parameters(gpus_per_node=1)
job = executor.submit(work, 6, 7)
print(f"submitted={job.job_id}", job.result())
