"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import atexit
import gc
import os

import typer

from fairdraw.cli import authoring, check, export, grade, similarity, term
from fairdraw.cli.console import Exit, complain
from fairdraw.cli.tidying import own_temporary_folder
from fairdraw.errors import InputError

app = typer.Typer(
    help="Decides whether statistical code is right, and names the mistake when it is not.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command()(grade.demo)
app.command("list")(authoring.list_exercises)
app.command()(authoring.show)
app.command()(authoring.new)
app.command()(authoring.release)
app.command()(check.check)
app.command()(grade.grade)
app.command()(grade.replay)
app.command()(authoring.audit)
for command in *term.COMMANDS, *similarity.COMMANDS, *export.COMMANDS:
    app.command()(command)


def main() -> None:
    # The judge's arrays are small, and its cores are already shared out by job.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # SciPy's import makes objects that all stay, and Python would search them again and again.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        with own_temporary_folder():
            app(prog_name="fairdraw")
    except InputError as error:
        complain(str(error), Exit.BAD_INPUT)
    except Exception as error:
        if os.environ.get("FAIRDRAW_DEBUG"):
            raise
        if isinstance(error, OSError) and error.filename:
            complain(f"{error.filename2 or error.filename}: {error.strerror}.", Exit.BAD_INPUT)
        cause = f"{type(error).__name__}: {error}"
        complain(f"the grader failed ({cause}). FAIRDRAW_DEBUG=1 shows where.", Exit.GRADER_FAULT)
