"""submitit_flow.py slurm JOBS SECONDS: the Snakefile's workflow, as an array and one more job."""

import sys
import time

import submitit

VERDICTS = {"COMPLETED": "done", "FAILED": "failed"}


def work(seconds: int, fails: bool) -> None:
    time.sleep(seconds)
    if fails:
        raise RuntimeError("failing on purpose")


def verdict(job: submitit.Job) -> str:
    """The result is in a file a moment before Slurm knows of the end, so an old state costs time here."""
    job.wait()
    while job.get_info(mode="force").get("State") not in VERDICTS:
        time.sleep(1)
    return VERDICTS[job.state]


def main(jobs: int, seconds: int) -> None:
    executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
    executor.update_parameters(timeout_min=30, mem_gb=1)
    tasks = executor.map_array(work, [seconds] * jobs, [task % 10 == 1 for task in range(jobs)])
    with open("outcomes", "w", encoding="utf-8") as outcomes:
        for task, job in enumerate(tasks):
            print(f"work{task}", verdict(job), file=outcomes)
        print("gather", verdict(executor.submit(work, 0, False)), file=outcomes)


if __name__ == "__main__":
    main(int(sys.argv[2]), int(sys.argv[3]))
