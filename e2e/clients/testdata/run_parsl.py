"""Runs one app on a block that Parsl starts."""

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import SlurmProvider


@parsl.python_app
def work(a, b):
    import os

    return f"job={os.environ['SLURM_JOB_ID']} answer={a * b}"


# By default Parsl asks for whole nodes, and gsub leaves such jobs alone.
provider = SlurmProvider(exclusive=False, cores_per_node=2, mem_per_node=2, walltime="00:10:00")
executor = HighThroughputExecutor(provider=provider, address="127.0.0.1", max_workers_per_node=1)
with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    result = work(6, 7).result()
    (job,) = provider.resources
    print(f"submitted={job}", result)
