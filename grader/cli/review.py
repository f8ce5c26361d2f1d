"""The command that marks a class in the browser."""

from typing import Annotated

from typer import Option

from fairdraw.cli.console import stdout
from fairdraw.cli.options import Jobs, Report, Trust, cores
from fairdraw.errors import InputError
from fairdraw.reports.text import printable


def review(
    report: Report,
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="Default: one for each folder.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    jobs: Jobs = None,
    trust_submissions: Trust = False,
) -> None:
    """Mark written answers, give credit for mistakes and settle doubts, in the browser."""
    import signal
    import sys
    import threading
    import webbrowser

    from fairdraw.review.server import serving

    options = ["--jobs", str(jobs or cores())]
    if trust_submissions:
        options.append("--trust-submissions")
    console = stdout()
    # Or a request would wait 5 ms at each system call while the static pages are being written.
    sys.setswitchinterval(0.0002)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serving(report, port, options) as (server, gate, refresher):
        console.print(
            printable(f"Reviewing {report}. Every change is saved at once. Ctrl+C stops.")
        )
        console.print(f"Open {gate.link}", style="bold")
        if not no_browser:  # Some browsers' commands return only when the window is closed.
            threading.Thread(
                target=webbrowser.open, args=[gate.single_use_link], daemon=True
            ).start()
        server.serve_forever()
    if refresher.problem:
        raise InputError(refresher.problem)
    if refresher.is_waiting:
        state = "will be up to date when the other run ends"
    else:
        state = "are up to date"
    console.print(printable(f"Stopped. The grades and pages in {report} {state}."))


def regrade(report: Report, jobs: Jobs = None, trust_submissions: Trust = False) -> None:
    """Grade again what a report holds, after you have changed a call or a choice."""
    from fairdraw.grading.decisions import decide

    decide(report, None, jobs=jobs or cores(), trust_submissions=trust_submissions)
