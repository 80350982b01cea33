"""`python -m singleindex.workflow MODULE JOB ARGUMENT…` is what the rules run. It is not public."""

import importlib
import sys

from singleindex.errors import InputError

if __name__ == "__main__":
    module, job, *arguments = sys.argv[1:]
    try:
        getattr(importlib.import_module(f"singleindex.workflow.{module}"), job)(*arguments)
    except InputError as error:
        sys.exit(f"error: {error}")
