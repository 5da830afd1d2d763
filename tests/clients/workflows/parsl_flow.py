"""parsl_flow.py sge|slurm JOBS SECONDS: the Snakefile's workflow, on pilot jobs that Parsl submits."""

import os
import sys

import parsl
from parsl.config import Config
from parsl.executors import HighThroughputExecutor
from parsl.providers import GridEngineProvider, SlurmProvider

WORKERS_A_JOB = 4


@parsl.bash_app
def run(command: str, inputs: tuple[object, ...] = ()) -> str:
    return command


def configuration(scheduler: str, jobs: int) -> Config:
    os.environ["PATH"] += f":{sys.prefix}/bin"  # Parsl starts its helpers by name.
    blocks = -(-jobs // WORKERS_A_JOB)
    common = {"init_blocks": blocks, "max_blocks": blocks, "worker_init": f"PATH=$PATH:{sys.prefix}/bin"}
    if scheduler == "slurm":
        provider = SlurmProvider(exclusive=False, mem_per_node=1, **common)
    else:
        provider = GridEngineProvider(**common)
    executor = HighThroughputExecutor(
        address="127.0.0.1", provider=provider, cores_per_worker=0.1, max_workers_per_node=WORKERS_A_JOB
    )
    return Config(executors=[executor])


def main(scheduler: str, jobs: int, seconds: int) -> None:
    with parsl.load(configuration(scheduler, jobs)), open("outcomes", "w", encoding="utf-8") as outcomes:
        tasks = {f"work{task}": run(f"sleep {seconds}; exit {3 * (task % 10 == 1)}") for task in range(jobs)}
        tasks["gather"] = run("true", inputs=[done for task, done in enumerate(tasks.values()) if task % 10 != 1])
        for name, future in tasks.items():
            print(name, "failed" if future.exception() else "done", file=outcomes)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
