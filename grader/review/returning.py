"""The last page: the file of grades to upload, and the zip of feedback."""

import base64
import os
import tempfile
from pathlib import Path

from flask import Blueprint, Response, request

from fairdraw.errors import InputError
from fairdraw.gradebook.feedback import feedback_notes, feedback_zip
from fairdraw.gradebook.filling import Filler
from fairdraw.grading.changes import note_sent
from fairdraw.reports.spreadsheet import grades_csv
from fairdraw.review.actions import Refused, typed_number
from fairdraw.review.layout import View, json_reply, site

pages = Blueprint("returning", __name__)


@pages.get("/return")
def page() -> str:
    view = View()
    unfinished = [id for id in view.names.order if view.submissions[id].score is None]
    return view.page("return.html", unfinished=unfinished)


@pages.post("/return/grades")
def grades() -> Response:
    return _download("grades.csv", grades_csv(_settled().results), [])


@pages.post("/return/upload")
def upload() -> Response:
    view, sent, form = _settled(), request.files.get("gradebook"), request.form
    if not sent:
        raise Refused("Choose the gradebook that your platform exports.")
    out_of = typed_number(form["out_of"]) if form.get("out_of", "").strip() else None
    if out_of is not None and out_of <= 0:
        raise Refused("A column must be out of more than 0.")
    ending = ".xlsx" if (sent.filename or "").lower().endswith(".xlsx") else ".csv"
    with tempfile.TemporaryDirectory() as folder:
        sent.save(path := Path(folder, f"gradebook{ending}"))
        try:
            filler = Filler(path, out_of, skip_unmatched="skip_unmatched" in form)
            filler.assignment(view.results, form.get("column", "").strip())
            content = filler.content(Path("upload.csv"))
        except InputError as error:
            raise Refused(str(error).replace(folder + os.sep, "")) from None
    return _download("upload.csv", content, filler.report)


@pages.post("/return/feedback")
def feedback() -> Response:
    view = _settled()
    content, nameless = feedback_zip(view.results)
    note_sent(view.run.out, view.results)
    site().refresher.publish_soon()
    return _download("feedback.zip", content, feedback_notes(view.results, nameless))


def _settled() -> View:
    view = View()
    if view.sheets.is_regrade_due():
        raise Refused("Some work is still to be graded again. Try once that has ended.")
    if view.overwritten:
        raise Refused("First say, above, whether to put back what the sheets have lost.")
    return view


def _download(name: str, content: bytes, notes: list[str]) -> Response:
    return json_reply({"name": name, "content": base64.b64encode(content).decode(), "notes": notes})
