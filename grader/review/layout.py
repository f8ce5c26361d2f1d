"""What all the pages share: the open report, the templates, and the frame around each."""

import time
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, cast

import msgspec
from flask import Response, abort, current_app, request
from jinja2 import ChoiceLoader, Environment, PackageLoader, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from fairdraw.grading.edits import Field, Value
from fairdraw.reports.html.highlighting import highlighted
from fairdraw.reports.html.pages import environment
from fairdraw.reports.records import ExerciseResult, Listing, Location
from fairdraw.reports.text import visible, worth
from fairdraw.review.actions import described
from fairdraw.review.names import Names, names_in
from fairdraw.review.pdf import MOST_PAGES
from fairdraw.review.refreshing import Refresher
from fairdraw.review.report import Report, Sheets
from fairdraw.review.work import Files, WorkReader, definition

#: A tab that has not been heard from for so many seconds is closed, or out of sight.
_PRESENCE = 5


@dataclass
class Site:
    report: Report
    reader: WorkReader
    refresher: Refresher
    #: By tab: the page that it shows, and when it last said so.
    tabs: dict[str, tuple[str, float]] = field(default_factory=dict)

    def open_elsewhere(self) -> set[str]:
        """The pages that other tabs than the one that is asking have open."""
        own, lately = request.headers.get("X-Tab"), time.monotonic() - _PRESENCE
        tabs = dict(self.tabs)
        return {page for tab, (page, seen) in tabs.items() if own and tab != own and seen > lately}


def site() -> Site:
    return cast(Site, current_app.extensions["fairdraw"])


class View:
    """The class as one request sees it. Templates know it as `view`."""

    def __init__(self) -> None:
        with site().report.reading() as sheets:
            self.sheets: Sheets = sheets
            self.version, self.results = sheets.version, sheets.results()
            self.overwritten = sheets.overwritten()
        self.run = sheets.run
        self.names: Names = names_in(self.run, are_hidden="hide-names" in request.cookies)
        self.submissions = {each.id: each for each in self.results.submissions}

    def id_of(self, key: str) -> str:
        return self.run.ids.get(key) or abort(404)

    def student_link(self, id: str) -> str:
        return f"/students/{self.run.keys[id]}"

    def answer_link(self, item: str, id: str) -> str:
        return f"{self.question_link(item)}/{self.run.keys[id]}"

    def question_link(self, item: str) -> str:
        return f"/questions/{list(self.run.items).index(item) + 1}"

    def mistake_link(self, exercise: str, id: str) -> str:
        """The address of a cluster, which is known by any of its members."""
        return f"/mistakes/{exercise}/{self.run.keys[id]}"

    def files(self, id: str, digest: str = "") -> Files:
        digest = digest or self.run.files(id)
        return Files(self.run.journal.path(digest), f"/files/{self.run.keys[id]}/{digest}")

    def field(self, kind: Any, id: str, subject: str = "") -> tuple[Field, Value]:
        own = Field(kind, id, subject)
        return own, self.sheets.value(own)

    def result(self, id: str, exercise: str) -> ExerciseResult:
        return next(each for each in self.submissions[id].exercises if each.id == exercise)

    def code(self, id: str, result: ExerciseResult) -> tuple[Location, Listing] | None:
        """The code around the likely line, or else the function that was graded."""
        if result.location and result.listing:
            return result.location, result.listing
        if not (location := result.binding and result.binding.location):
            return None
        earlier = self.run.journal.record.reported[id].earlier.get(result.id, "")
        listing = definition(self.files(id, earlier).path, location)
        return (location, listing) if listing else None

    def page(self, template: str, **context: object) -> str:
        return render(template, view=self, **context)


def render(template: str, **context: object) -> str:
    return visible(_environment().get_template(template).render(context))


def failure_page(message: str, *, will_pass: bool) -> str:
    return render("failure.html", message=message, will_pass=will_pass)


def json_reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, mimetype="application/json")


@cache
def _environment() -> Environment:
    """The static pages' own, with more templates."""
    loaders = [PackageLoader("fairdraw.review"), PackageLoader("fairdraw.reports.html")]
    own = environment().overlay(loader=ChoiceLoader(loaders))
    own.globals = {**own.globals, "action": _action, "request": request, "MOST_PAGES": MOST_PAGES}
    own.filters = own.filters | {
        "described": described,
        "highlighted": lru_cache(1024)(highlighted),
        "veiled": _veiled,
        "worth": worth,
    }
    return own


def _action(do: str, **fields: object) -> Markup:
    """The attribute that has a button, or a form with its inputs, ask for one of `actions`."""
    return Markup('data-action="{}"').format(msgspec.json.encode({"do": do} | fields).decode())


@pass_context
def _veiled(context: Context, html: str, id: str) -> Markup:
    return cast(View, context["view"]).names.veiled(html, id)
