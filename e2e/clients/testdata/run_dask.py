"""Runs one function on a worker that dask-jobqueue starts."""

import os

from dask.distributed import Client
from dask_jobqueue import SLURMCluster


def work(a, b):
    return f"job={os.environ['SLURM_JOB_ID']} answer={a * b}"


with SLURMCluster(
    cores=2,
    processes=1,
    memory="2GiB",
    walltime="00:10:00",
    nanny=False,
    scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"},
    worker_extra_args=["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
) as cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    result = client.submit(work, 6, 7).result()
    (job_id,) = (job.job_id for job in cluster.workers.values())
    print(f"submitted={job_id}", result)
