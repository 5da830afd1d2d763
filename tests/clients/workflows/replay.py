"""What the two replays share: the Snakefile's workflow, run through a tool's submit and status calls."""

import subprocess
import sys
import time
from collections.abc import Callable

Submit = Callable[[str, str], str]  # takes a name and a shell command, and gives the job's id
Check = Callable[[dict[str, str]], dict[str, str]]  # takes names by id, and gives the ended jobs' verdicts by id


def output_of(*argv: str) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_workflow(submit: Submit, check: Check, usual_pause: float) -> None:
    """Takes `slurm JOBS SECONDS` from the command line. Short jobs get a shorter pause between checks."""
    jobs, seconds = int(sys.argv[2]), int(sys.argv[3])
    work = {f"work{task}": f"sleep {seconds}; exit {3 * (task % 10 == 1)}" for task in range(jobs)}
    with open("outcomes", "w", encoding="utf-8") as outcomes:
        for stage in (work, {"gather": "true"}):
            active = {submit(name, command): name for name, command in stage.items()}
            while active:
                time.sleep(min(usual_pause, max(1, seconds / 10)))
                for job, verdict in check(active).items():
                    print(active.pop(job), verdict, file=outcomes)
