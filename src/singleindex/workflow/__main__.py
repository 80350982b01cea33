"""`python -m singleindex.workflow PARENT MODULE JOB ARGUMENT…` is what the rules run.

It is not public. PARENT is the id of the process that the job must not outlive.
"""

import gc
import importlib
import os
import sys

from singleindex.workflow.lifetime import supervise


def work() -> None:
    module, job, *arguments = sys.argv[2:]
    gc.disable()  # imports make many objects and no garbage
    function = getattr(importlib.import_module(f"singleindex.workflow.{module}"), job)
    gc.freeze()
    gc.enable()
    function(*arguments)


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(supervise(work, int(sys.argv[1])))
