"""The command that checks one's own work."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, stdout
from fairdraw.cli.options import Ids, Seed
from fairdraw.errors import InputError
from fairdraw.reports.text import printable

if TYPE_CHECKING:
    from fairdraw.reports.records import Results


def check(
    file: Annotated[
        Path | None,
        Argument(help="A script, notebook, document, folder or zip. Default: this starter."),
    ] = None,
    exercise: Ids = None,
    assignment: Annotated[Path | None, Option(help="Check this assignment's exercises.")] = None,
    seed: Seed = None,
    json: Annotated[Path | None, Option(help="Also write the results as JSON.")] = None,
    html: Annotated[Path | None, Option(help="Also write a report with plots.")] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML.")] = None,
    watch: Annotated[bool, Option("--watch", help="Check again whenever it is saved.")] = False,
) -> None:
    """Check your own work. By default, on every exercise whose function it defines."""
    from fairdraw.sandbox.sandbox import self_check_sandbox

    # The sandbox's Python starts on another core, while this one imports the rest.
    with self_check_sandbox() as sandbox:
        from fairdraw.assignment.released import release_around
        from fairdraw.judge.selfcheck import SelfCheck, assignment_for
        from fairdraw.reports.terminal import print_check

        if not (work := file or release_around(Path())):
            raise InputError("name the file to check, as in `fairdraw check answers.py`.")
        _refuse_to_overwrite([work, assignment], [json, html, junit])
        session = SelfCheck(work, assignment_for(work, assignment), seed, sandbox)

        def run() -> "Results":
            results = session.run(exercise or [])
            print_check(stdout(), results, plots=bool(html))
            _save(results, json=json, html=html, junit=junit)
            return results

        if watch:
            _watch(work, run)
            return
        results = run()
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(results, work)
    exercises = results.submissions[0].exercises
    if any(result.grader_fault for result in exercises):
        raise typer.Exit(Exit.GRADER_FAULT)
    if any(result.outcome != "passed" for result in exercises):
        raise typer.Exit(Exit.FAILURE)


def _watch(work: Path, run: Callable[[], object]) -> None:
    from watchfiles import watch

    from fairdraw.submissions.documents import may_hold_code
    from fairdraw.submissions.ignored import is_ignored

    # Editors save by replacing the file, so it is the folder that is watched.
    folder = (work if work.is_dir() else work.parent).resolve()

    def is_work(_: object, path: str) -> bool:
        parts = Path(path).relative_to(folder).parts
        return (may_hold_code(path) or parts == (work.name,)) and not any(map(is_ignored, parts))

    changes = watch(
        folder,
        watch_filter=is_work,
        recursive=work.is_dir(),
        yield_on_timeout=True,
        rust_timeout=200,
    )
    console = stdout()
    with suppress(KeyboardInterrupt):
        next(changes)  # It is watching from here on, so a save during the first check counts.
        while True:
            console.clear()
            try:
                run()
            except InputError as error:
                console.print(printable(str(error)), style="red")
            console.print("Waiting for you to save again. Ctrl+C stops.", style="dim")
            next(filter(None, changes))


def _tell_github(results: "Results", work: Path) -> None:
    from fairdraw.reports.ci import annotations, step_summary

    root = os.environ.get("GITHUB_WORKSPACE", ".")
    for line in annotations(results, Path(os.path.relpath(work, root)), work.is_dir()):
        print(line)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(step_summary(results))


def _refuse_to_overwrite(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse to write a report over an input or over code: `--html answers.py` is an easy slip."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken or (path.exists() and path.suffix.lower() in (".py", ".ipynb")):
            raise InputError(f"{path}: writing a report there would overwrite it.")
        taken.add(path.resolve())


def _save(results: "Results", *, json: Path | None, html: Path | None, junit: Path | None) -> None:
    from fairdraw.reports.files import write_atomically

    if json:
        from fairdraw.reports.jsonfile import to_json

        write_atomically(json, to_json(results))
    if html:
        from fairdraw.reports.html.pages import student_page

        write_atomically(html, student_page(results, results.submissions[0]))
    if junit:
        from fairdraw.reports.ci import to_junit

        write_atomically(junit, to_junit(results))
