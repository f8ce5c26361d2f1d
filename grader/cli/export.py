"""The command that makes an autograder for a platform."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairdraw.cli.console import stdout
from fairdraw.errors import InputError, did_you_mean
from fairdraw.reports.text import printable


def export(
    platform: Annotated[str, Argument(help="gradescope, prairielearn or classroom50.")],
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    out: Annotated[Path, Option(metavar="PATH", help="A zip for Gradescope, else a folder.")],
    minutes: Annotated[
        int | None, Option(metavar="N", help="The platform's time limit, if it is not the usual.")
    ] = None,
    memory_mb: Annotated[
        int | None, Option(min=512, metavar="N", help="The platform's memory, likewise.")
    ] = None,
    packages: Annotated[
        list[str] | None,
        Option("--with", metavar="PACKAGE", help="Also install this from PyPI. May be repeated."),
    ] = None,
    include: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file or folder that your exercises need. May be repeated."),
    ] = None,
    image: Annotated[
        str | None, Option(metavar="NAME", help="For PrairieLearn: the Docker image's name.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, max=2**63 - 1, metavar="N", help="Default: that of --out, or a fresh one."),
    ] = None,
    trust_submissions: Annotated[
        bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
    ] = False,
) -> None:
    """Make an autograder for Gradescope, PrairieLearn or Classroom 50."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.publish.platforms.autograder import HOSTS
    from fairdraw.publish.platforms.exporting import Export, write_export

    known = next((name for name in HOSTS if name == re.sub(r"[\W_]", "", platform.lower())), None)
    if not known:
        hint = did_you_mean(platform, HOSTS) or f" Choose from {', '.join(HOSTS)}."
        raise InputError(f"there is no export for {platform!r}.{hint}")
    request = Export(
        known,
        read_assignment(assignment),
        out,
        minutes=HOSTS[known].minutes if minutes is None else minutes,
        memory_mb=memory_mb or HOSTS[known].memory_mb,
        seed=seed,
        packages=packages or [],
        included=include or [],
        image=image,
        trust_submissions=trust_submissions,
    )
    for line in write_export(request):
        stdout().print(printable(line))


COMMANDS: list[Callable[..., None]] = [export]
