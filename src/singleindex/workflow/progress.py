"""One progress bar, by estimated work, in place of Snakemake's job listings.

It is a filter on the handler that writes to the terminal. Snakemake's log file still gets
everything. The events are those that Snakemake documents for logger plugins.
"""

import logging
import threading
import time
from collections.abc import Mapping
from typing import Any

from snakemake.logging import logger  # type: ignore[import-untyped]
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

_OPENING = (LogEvent.WORKFLOW_STARTED, LogEvent.RUN_INFO, LogEvent.RESOURCES_INFO)
_FAILURES = (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)  # the run ends with their causes
_CHATTER = ("Using shell", "CalledProcessError", "no backup found", "job execution failed")
_FORMAT = "{percentage:3.0f}% |{bar}| {desc}, {elapsed} gone, {remaining} left"


class Progress(logging.Filter):
    """Hides Snakemake's opening from the start, and its listings while the bar is shown."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._seconds: Mapping[int, float] = {}
        self._started: dict[int, float] = {}
        self._ended: set[int] = set()
        self._failed: set[int] = set()
        self._lock = threading.RLock()
        self._closed = threading.Event()
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(self)

    def show(self, seconds: Mapping[int, float]) -> None:
        """Begin, given the estimate for each job's id."""
        self._seconds = seconds
        self._bar = tqdm(total=sum(seconds.values()), bar_format=_FORMAT, dynamic_ncols=True)
        self._draw()
        threading.Thread(target=self._tick, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._draw()
            self._closed.set()
            self._bar.close()

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        if any(words in str(record.msg) for words in _CHATTER):
            return False
        if self._bar is None:
            return event not in _OPENING
        with self._lock:
            if event == LogEvent.JOB_INFO:
                self._ended.discard(record.jobid)  # a retry
                self._failed.discard(record.jobid)
                if record.local:  # on a cluster it may only be queued
                    self._started[record.jobid] = time.monotonic()
            elif event == LogEvent.JOB_FINISHED:
                self._ended.add(record.job_id)
            elif event == LogEvent.JOB_ERROR:
                self._ended.add(record.jobid)
                self._failed.add(record.jobid)
            if record.levelno < logging.WARNING or event in _FAILURES:
                return False
            self._bar.clear()
        return True

    def _tick(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                self._draw()

    def _draw(self) -> None:
        """A running job counts for the time that it has had, up to nine tenths of its estimate."""
        now, seconds = time.monotonic(), self._seconds
        running = self._started.keys() - self._ended
        work = sum(min(now - self._started[job], 0.9 * seconds[job]) for job in running)
        self._bar.n = min(work + sum(seconds[job] for job in self._ended), self._bar.total)
        failed = f", {len(self._failed)} failed" if self._failed else ""
        self._bar.set_description_str(f"{len(self._ended)} of {len(seconds)} jobs{failed}")
