"""Writes a self-check's results to the files that were asked for."""

from collections.abc import Iterable
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import Results


def refuse_to_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """`--html answers.py` is an easy slip, and must not cost anyone their work."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken or (path.exists() and path.suffix.lower() in (".py", ".ipynb")):
            raise InputError(f"{path}: writing a report there would overwrite it.")
        taken.add(path.resolve())


def save(results: Results, *, json: Path | None, html: Path | None, junit: Path | None) -> None:
    if json:
        from fairdraw.reports.jsonfile import to_json

        write_atomically(json, to_json(results))
    if html:
        from fairdraw.reports.html.pages import student_page

        write_atomically(html, student_page(results, results.submissions[0]))
    if junit:
        from fairdraw.reports.ci import to_junit

        write_atomically(junit, to_junit(results))
