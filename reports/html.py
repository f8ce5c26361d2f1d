"""Results as HTML that needs no network and no script. The templates are in `pages/`."""

import math
import re
from functools import cache, lru_cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fairdraw.reports import overview, plots, text
from fairdraw.reports.names import page_names
from fairdraw.reports.records import Comparison, ExerciseResult, Results, SubmissionResult


def student_page(results: Results, submission: SubmissionResult) -> str:
    # The template is given neither the seed nor the other submissions, so it cannot show them.
    return _render(
        "student.html", title=results.title, statements=results.statements, submission=submission
    )


def class_page(results: Results) -> str:
    return _render(
        "class.html",
        results=results,
        links={id: f"students/{quote(name)}" for id, name in page_names(results).items()},
        scores=overview.scores(results),
        concerns=overview.concerns(results),
        table=overview.score_table(results),
        rates=overview.pass_rates(results),
    )


def exercise_fragment(result: ExerciseResult) -> str:
    """One verdict for a notebook's output, with styles that apply to nothing else."""
    return _render("fragment.html", result=result)


def _render(template: str, **context: object) -> str:
    return text.visible(_environment().get_template(template).render(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fairdraw.reports", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(OUTCOMES=text.OUTCOMES, CUT_SHORT=text.CUT_SHORT, GRID=plots.GRID)
    environment.tests["comparison"] = lambda figure: isinstance(figure, Comparison)
    environment.filters.update(
        anchor=lambda id: quote(text.visible(id), safe=""),
        breakable=lambda id: escape(id).replace("_", Markup("_<wbr>")),
        counted=text.counted,
        markdown=_markdown,
        number=_number,
        plot=plots.plot,
        points=text.points,
        prose=_prose,
    )
    return environment


def _prose(sentence: str) -> Markup:
    """Plain text, with what stands between backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(sentence))))


@lru_cache(maxsize=1024)
def _markdown(statement: str) -> Markup:
    from markdown_it import MarkdownIt  # A verdict in a notebook has no statement.

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return Markup(parser.render(statement))


def _number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    digits = f"{value:,.0f}" if 999 < abs(value) < 1e7 else f"{value:.3g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", digits).replace("-", "−").replace("inf", "∞")
