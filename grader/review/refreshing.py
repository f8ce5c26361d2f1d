"""Keeps the verdicts, `grades.csv` and the static pages in step with the sheets."""

import subprocess
import sys
import threading
from collections.abc import Sequence

from fairdraw.errors import InputError
from fairdraw.review.report import Busy, Report

#: Seconds between looks. Work starts once the sheets are the same at two looks in a row.
_PAUSE = 0.5
#: And before trying again what has failed.
_PAUSE_AFTER_FAILURE = 5


class Refresher:
    def __init__(self, report: Report, options: Sequence[str] = ()) -> None:
        """`options` are those of the command that grades again."""
        self._report, self._options = report, options
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        #: The version of the sheets that was last dealt with.
        self._done = ""
        # A server that was killed may have left the pages half written.
        self._must_publish = True
        #: Why the reports are behind, if they cannot be brought up to date.
        self.problem = ""
        #: Whether they are behind because a run has the folder. It writes them when it ends.
        self.is_waiting = False

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End the watch, and do what is still due."""
        self._stopping.set()
        self._thread.join()
        self._catch_up()

    def publish_soon(self) -> None:
        self._must_publish = True

    def _catch_up(self) -> None:
        self.is_waiting = False
        try:
            with self._report.reading() as sheets:
                version, is_regrade_due = sheets.version, sheets.is_regrade_due()
            if self._must_publish or not self._report.is_published():
                self._publish()
            if is_regrade_due:
                self._regrade()
            self._done, self.problem = version, ""
        except Busy:
            self.is_waiting = True
        except (InputError, OSError) as error:
            self.problem = f"The grades and pages are not up to date: {error}"

    def _watch(self) -> None:
        last = ""
        while not self._stopping.wait(_PAUSE_AFTER_FAILURE if self.problem else _PAUSE):
            try:
                with self._report.reading() as sheets:
                    version = sheets.version
            except (InputError, OSError):
                continue  # Every open page says what is wrong with the sheets.
            if version == last and (version != self._done or self._must_publish):
                self._catch_up()
            last = version

    def _publish(self) -> None:
        self._must_publish = False
        try:
            self._report.publish()
        except (InputError, OSError):
            self._must_publish = True
            raise

    def _regrade(self) -> None:
        """Judges are forked, which a process with threads must not do. So another one grades."""
        command = [sys.executable, "-P", "-m", "fairdraw", "regrade", str(self._report.out)]
        run = subprocess.run(
            [*command, *self._options],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if run.returncode:
            raise InputError(run.stderr.strip().removeprefix("fairdraw: ") or "grading stopped.")
