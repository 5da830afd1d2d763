"""slurm_plugin_replay.py slurm JOBS SECONDS: the calls of snakemake-executor-plugin-slurm 2.7."""

import getpass
import uuid
from datetime import datetime, timedelta

from replay import output_of, run_workflow

RUN = str(uuid.uuid4())
STEPS_ASKED_AFTER_A_FAILURE = 10


def submit(name: str, command: str) -> str:
    options = ["--parsable", "--job-name", RUN, "--output", f"{name}-%j.log", "--export=ALL", "--comment", name]
    return output_of("sbatch", *options, "--mem", "1000", f"--wrap={command}").strip()


def check(active: dict[str, str]) -> dict[str, str]:
    since = (datetime.now() - timedelta(days=2)).strftime("%Y-%m-%dT%H:00")
    layout = ["-X", "--parsable2", "--clusters", "all", "--noheader", "--format=JobIdRaw,State"]
    listing = output_of("sacct", *layout, "--starttime", since, "--endtime", "now", "--name", RUN)
    verdicts = {}
    for job, state in (line.split("|") for line in listing.splitlines()):
        if job in active and state == "COMPLETED":
            verdicts[job] = "done"
        elif job in active and state not in ("PENDING", "RUNNING"):
            for step in range(STEPS_ASKED_AFTER_A_FAILURE):
                output_of("sacct", "-j", f"{job}.{step}", "--format=Reason", "--noheader")
            verdicts[job] = "failed"
    return verdicts


if __name__ == "__main__":
    output_of("scontrol", "show", "config")
    output_of("sacct", "-nu", getpass.getuser(), "-o", "Account%256")
    run_workflow(submit, check, 40)
