"""nextflow_replay.py slurm JOBS SECONDS: the calls of Nextflow's Slurm executor.

Nextflow learns of an end from the job's exit file. It lists the queue to find jobs that died without one: by
default once a minute, and here at every check, as with a short `queueStatInterval`.
"""

import getpass
from pathlib import Path

from replay import output_of, run_workflow

ACTIVE = {"PD", "CF", "R", "CG", "S"}


def submit(name: str, command: str) -> str:
    script = Path(f"{name}.command.run")
    script.write_text(
        f"#!/bin/bash\n#SBATCH -J nf-{name}\n#SBATCH -o {name}.command.log\n#SBATCH --no-requeue\n#SBATCH --mem 1G\n"
        f"({command}); status=$?\necho $status >{name}.new; mv {name}.new {name}.exitcode\nexit $status\n",
        encoding="utf-8",
    )
    return output_of("sbatch", str(script)).split()[-1]


def check(active: dict[str, str]) -> dict[str, str]:
    listing = output_of("squeue", "--noheader", "-o", "%i %t", "-t", "all", "-u", getpass.getuser())
    states = dict(line.split() for line in listing.splitlines())
    verdicts = {}
    for job, name in active.items():
        exit_file = Path(f"{name}.exitcode")
        if exit_file.exists():
            verdicts[job] = "failed" if int(exit_file.read_text(encoding="utf-8")) else "done"
        elif states.get(job) not in ACTIVE:
            verdicts[job] = "lost"
    return verdicts


if __name__ == "__main__":
    run_workflow(submit, check, 5)
