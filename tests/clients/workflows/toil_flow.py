"""toil_flow.py sge|slurm JOBS SECONDS: the Snakefile's workflow, after a root job that fans out."""

import os
import re
import sys
import time
from pathlib import Path

from toil.common import Toil
from toil.job import Job
from toil.leader import FailedJobsException


class Work(Job):
    def __init__(self, name: str, seconds: int, fails: bool) -> None:
        super().__init__(cores=1, memory="1G", disk="1M", unitName=name)
        self.proof = Path(name).absolute()
        self.seconds = seconds
        self.fails = fails

    def run(self, fileStore: object) -> None:
        time.sleep(self.seconds)
        self.proof.touch()
        if self.fails:
            raise RuntimeError("failing on purpose")


def failed_jobs(root: Job, scheduler: str) -> set[str]:
    # Without --maxLocalJobs, Toil keeps only as many jobs in the queue as this host has cores.
    # It polls Grid Engine every second; this version would poll Slurm only every 36 s, and spin meanwhile.
    options = Job.Runner.getDefaultArgumentParser().parse_args(
        ["store", "--batchSystem", {"sge": "grid_engine", "slurm": "slurm"}[scheduler], "--retryCount", "0"]
        + ["--maxLocalJobs", "1000", "--disableCaching", "--workDir", os.getcwd(), "--manualMemArgs"]
        + ["--statePollingWait", "1"]
    )
    try:
        with Toil(options) as toil:
            toil.start(root)
    except FailedJobsException as error:
        return set(re.findall(r"'Work' (\w+)", str(error).splitlines()[0]))
    return set()


def main(scheduler: str, jobs: int, seconds: int) -> None:
    os.environ["TOIL_GRIDENGINE_ARGS"] = "-q all.q"
    root = Work("root", 0, False)
    gather = Work("gather", 0, False)
    tasks = [root.addChild(Work(f"work{task}", seconds, task % 10 == 1)) for task in range(jobs)]
    for task in tasks:
        if not task.fails:
            task.addChild(gather)
    failed = failed_jobs(root, scheduler)
    with open("outcomes", "w", encoding="utf-8") as outcomes:
        for proof in (job.proof for job in [*tasks, gather] if job.proof.exists()):
            print(proof.name, "failed" if proof.name in failed else "done", file=outcomes)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
