"""nipype_flow.py sge|slurm JOBS SECONDS: the Snakefile's workflow."""

import os
import sys

os.environ["NIPYPE_NO_ET"] = "1"  # No version check over the network.

from nipype import Function, Merge, Node, Workflow

VERDICTS = {"end": "done", "exception": "failed"}


def work(seconds: int, fails: bool) -> int:
    import time  # nipype runs this function's source by itself.

    time.sleep(seconds)
    if fails:
        raise RuntimeError("failing on purpose")
    return seconds


def note(node: Node, status: str) -> None:
    if status in VERDICTS:
        with open("outcomes", "a", encoding="utf-8") as outcomes:
            print(node.name, VERDICTS[status], file=outcomes)


def main(scheduler: str, jobs: int, seconds: int) -> None:
    flow = Workflow("flow", base_dir=os.getcwd())
    tasks = [Node(Function(function=work), f"work{task}") for task in range(jobs)]
    for number, task in enumerate(tasks):
        task.inputs.seconds = seconds
        task.inputs.fails = number % 10 == 1
    flow.add_nodes(tasks)
    good = [task for task in tasks if not task.inputs.fails]
    gather = Node(Merge(len(good)), "gather")
    for number, task in enumerate(good, 1):
        flow.connect(task, "out", gather, f"in{number}")
    try:
        flow.run(plugin=scheduler.upper(), plugin_args={"status_callback": note})
    except RuntimeError as error:
        print("as planned:", error)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
