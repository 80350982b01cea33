"""The start and the end of a Snakemake run: the config, the lock, and what the user is told."""

import fcntl
import os
import sys
import time
from pathlib import Path
from typing import Any

from singleindex.analysis.selection import FIGURES
from singleindex.errors import InputError, plain_warnings
from singleindex.experiments.config import read_config
from singleindex.workflow.plan import Plan

_STARTED = time.time()


def start(workflow: Any) -> Plan:
    """Check the config and take the folder's lock, or exit with one line.

    The config files are read again here, as Snakemake's reader lets duplicate keys pass.
    """
    try:
        with plain_warnings():
            paths = list(workflow.overwrite_configfiles) or [Path("config.yaml")]
            config = read_config(paths, workflow.config_settings.config)
        if workflow.is_main_process and not workflow.output_settings.dryrun:
            _lock()
        return Plan(config)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would wrap any exception, SystemExit too, in a traceback


def _lock() -> None:
    """The kernel frees this lock when the run dies. Snakemake's own would outlive it."""
    Path(".snakemake").mkdir(exist_ok=True)
    try:
        lock = os.open(".snakemake/singleindex.lock", os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            "another run is still alive in this folder; wait for it or stop it"
        ) from None


def report_failures() -> None:
    """Repeat why each job failed, after all of Snakemake's own output."""
    for path in sorted(Path("logs").rglob("*.log")):
        if path.stat().st_mtime >= _STARTED:
            lines = path.read_text(errors="replace").splitlines()
            if lines and lines[-1].startswith("error: "):
                print(f"{lines[-1]} (see {path})", file=sys.stderr)


def report_leftovers(plan: Plan) -> None:
    """Name the figures that an earlier config drew and this one does not."""
    names = [n for n in FIGURES if n not in plan.figures and Path(f"figures/{n}.pdf").exists()]
    if names:
        print(f"warning: left from another config in figures/: {', '.join(names)}", file=sys.stderr)
