"""Shows the catalogue."""

from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table

from fairdraw.assignment.cache import indexed_catalogue
from fairdraw.assignment.catalogue import catalogue, find, topics
from fairdraw.submissions.program import Language


def print_catalogue(console: Console) -> None:
    width = max(map(len, catalogue()))
    for topic in topics():
        console.print(topic.title, style="bold")
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="cyan", min_width=width, no_wrap=True)
        for exercise in topic.exercises:
            table.add_row(exercise.id, exercise.brief.summary)
        console.print(table, soft_wrap=False)
    console.print("\n`fairdraw show ID` prints an exercise's statement and template.", style="dim")


def print_template(console: Console, id: str, language: Language) -> None:
    """Piped to a file, the output is a script that is ready to fill in."""
    heading = "import numpy as np\n\n\n" if language == "python" else ""
    template = heading + find(id, indexed_catalogue()).brief.template_in(language)
    if console.is_terminal:
        highlighted = Syntax(template, language, theme="ansi_dark").highlight(template)
        console.print(highlighted, end="")
    else:
        console.file.write(template)
