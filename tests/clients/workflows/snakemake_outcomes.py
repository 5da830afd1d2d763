"""A --log-handler-script that notes what Snakemake makes of each job."""

from typing import Any

VERDICTS = {"job_finished": "done", "job_error": "failed"}
names: dict[int, str] = {}


def log_handler(message: dict[str, Any]) -> None:
    if message["level"] == "job_info" and message["output"]:
        names[message["jobid"]] = message["output"][0]
    elif message["level"] in VERDICTS and message["jobid"] in names:
        with open("outcomes", "a", encoding="utf-8") as outcomes:
            print(names.pop(message["jobid"]), VERDICTS[message["level"]], file=outcomes)
