"""The pages for marking and settling. None of them changes anything: `actions` do."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from flask import Blueprint, Response, abort, redirect, request
from werkzeug.wrappers import Response as BareResponse

from fairdraw.errors import InputError
from fairdraw.grading.edits import Field
from fairdraw.grading.journal import hand_in_of
from fairdraw.reports import overview
from fairdraw.reports.html.dashboard import attention_sections
from fairdraw.reports.records import Likeness, Similarity
from fairdraw.review import rendering, work
from fairdraw.review.credit import credits, field_of
from fairdraw.review.layout import View, json_reply, render, site
from fairdraw.review.veil import searchable
from fairdraw.submissions.program import Unreadable

pages = Blueprint("pages", __name__)

#: How many rows of a table, and how many cards, are shown until more are asked for.
_ROWS, _CARDS = 200, 20


@pages.get("/review.css")
def style() -> Response:
    return Response(render("review.css"), mimetype="text/css")


@pages.get("/review.js")
def script() -> Response:
    return Response(render("review.js"), mimetype="text/javascript")


@pages.get("/state")
def state() -> Response:
    """Each tab asks twice a second, and says which page it shows."""
    own = site()
    own.tabs[request.headers.get("X-Tab", "")] = request.args["page"], time.monotonic()
    with own.report.reading() as sheets:
        version, is_grading = sheets.version, sheets.is_regrade_due()
    return json_reply(
        {
            "version": version,
            "problem": own.refresher.problem,
            "is_grading": is_grading and not own.refresher.problem,
            "is_shared": request.args["page"] in own.open_elsewhere(),
        }
    )


@pages.get("/")
def home() -> str:
    view = View()
    waiting = [id for id in view.names.order if view.run.is_waiting(id)]
    sections = []
    for section in attention_sections(view.results):
        rows = section.rows
        if section.kind == "ungraded":
            rows = [row for row in rows if getattr(row.subject, "id", "") not in waiting]
        if rows and section.kind not in ("unmarked", "doubt"):
            sections.append(section._replace(rows=rows))
    return view.page(
        "home.html",
        marked={item: _marked(view, item) for item in view.run.items},
        unfinished=_unfinished(view),
        scores=overview.scores(view.results),
        credits=[each for each in credits(view.sheets) if not each.cluster.is_stray],
        doubts=[each for each in _calls(view) if not view.field("call", *each)[1].text],
        waiting=waiting,
        sections=sections,
        install=overview.install_advice(view.results),
    )


@pages.get("/questions/<int:number>")
def next_unmarked(number: int) -> BareResponse:
    """Leads to the next answer that is neither marked nor open in another tab."""
    view = View()
    item, order = _item(view, number), view.names.order
    current = view.run.ids.get(request.args.get("after", ""))
    if current:
        place = view.names.places[current]
        order = order[place + 1 :] + order[:place]
    unmarked = [id for id in order if view.field("mark", id, item)[1].score is None]
    if not unmarked:
        return redirect(f"{view.question_link(item)}/all")
    taken = site().open_elsewhere()
    free = (id for id in unmarked if view.answer_link(item, id) not in taken)
    return redirect(view.answer_link(item, next(free, unmarked[0])))


@pages.get("/questions/<int:number>/all")
def question(number: int) -> str:
    view = View()
    item, found = _item(view, number), []
    for id in view.names.order:
        [mark] = (each for each in view.submissions[id].marks if each.item == item)
        state = "unmarked" if mark.score is None else ""
        if _is_sought(view, id, state, mark.comment, *(each.text for each in mark.rubric)):
            found.append((id, mark))
    marks = (mark for each in view.submissions.values() for mark in each.marks)
    return view.page(
        "question.html",
        item=item,
        scores=[mark.score for mark in marks if mark.item == item and mark.score is not None],
        rubric=view.sheets.rubric(item),
        uses=view.sheets.uses(item),
        unfinished=_unfinished(view),
        found=found,
        shown=_shown(_ROWS),
    )


@pages.get("/questions/<int:number>/<key>")
def answer(number: int, key: str) -> str:
    view, reader = View(), site().reader
    item, id = _item(view, number), view.id_of(key)
    questions, prompt, model_answer, trouble = None, "", [], ""
    try:
        questions = reader.course(view.run).questions
        prompt, model_answer = questions.prompt(item), questions.model_answer(item)
    except InputError as error:
        trouble = str(error)
    comments = Counter(view.field("comment", each, item)[1].text for each in view.submissions)
    return view.page(
        "answer.html",
        item=item,
        id=id,
        **_neighbours(view.names.order, view.names.places[id]),
        answer=reader.answer(view.files(id), questions, item),
        prompt=rendering.prose_html(_without_heading(prompt, item)),
        model_answer=work.shown_blocks(model_answer, {}),
        trouble=trouble,
        marked=_marked(view, item),
        rubric=view.sheets.rubric(item),
        uses=view.sheets.uses(item),
        comments=[text for text, _ in comments.most_common(9) if text],
    )


@pages.get("/mistakes")
def mistakes() -> str:
    view = View()
    return view.page("mistakes.html", credits=credits(view.sheets), shown=_shown(_ROWS))


@pages.get("/mistakes/<exercise>/<key>")
def mistake(exercise: str, key: str) -> str:
    view = View()
    member, everything = Field("override", view.id_of(key), exercise), credits(view.sheets)
    found = [each for each in everything if member in map(field_of, each.cluster.failures)]
    if not found:
        abort(404)
    failures = found[0].cluster.failures
    return view.page(
        "mistake.html",
        credit=found[0],
        members=sorted(failures, key=lambda each: view.names.places[each.submission.id]),
        shown=_shown(_CARDS),
        **_neighbours(everything, everything.index(found[0])),
    )


@pages.get("/calls")
def calls() -> str:
    view = View()
    return view.page(
        "calls.html", calls=_calls(view), parameters=_parameters(view), shown=_shown(_CARDS)
    )


@pages.get("/students")
def students() -> str:
    view = View()
    found = [view.submissions[id] for id in view.names.order if _is_sought(view, id)]
    return view.page("students.html", found=found, shown=_shown(_ROWS))


@pages.get("/students/<key>")
def student(key: str) -> str:
    view = View()
    id = view.id_of(key)
    attempts = []
    if hand_in_of(view.submissions[id]).attempts > 1:
        for each in view.run.teams[id].attempts if id in view.run.teams else []:
            attempts.append((each, view.files(id, each.attempt.files)))
    return view.page(
        "submission.html",
        submission=view.submissions[id],
        **_neighbours(view.names.order, view.names.places[id]),
        attempts=attempts,
        chosen=view.run.chosen(id) if attempts else (),
        parameters=_parameters(view),
    )


@pages.get("/similar")
def similar() -> str:
    view = View()
    report = _similarity(view)
    return view.page("similar.html", report=report, pairs=_pairs(report), shown=_shown(_ROWS))


@pages.get("/similar/<left>/<right>")
def similar_pair(left: str, right: str) -> str:
    view = View()
    pairs = _pairs(_similarity(view))
    if (address := f"/similar/{left}/{right}") not in pairs:
        abort(404)
    return view.page(
        "similar-pair.html",
        likeness=pairs[address],
        **_neighbours(list(pairs), list(pairs).index(address)),
    )


@pages.get("/files/<key>/<digest>")
def whole_submission(key: str, digest: str) -> str:
    view, id, files = _files(key, digest)
    return view.page("files.html", id=id, answer=site().reader.answer(files, None, ""))


@pages.get("/files/<key>/<digest>/<int:number>")
def one_file(key: str, digest: str, number: int) -> str:
    view, id, files = _files(key, digest, number)
    file = work.shown_file(work.file_in(files, number).name, request.path)
    sizes, html, problem = [], "", ""
    try:
        if file.kind == "pdf":
            sizes = site().reader.page_sizes(files, number)
        elif file.kind in ("page", "text"):
            html = work.file_html(files, number)
    except Unreadable as reason:
        problem = str(reason)
    return view.page("file.html", id=id, file=file, sizes=sizes, html=html, problem=problem)


@pages.get("/files/<key>/<digest>/<int:number>/content")
def file_content(key: str, digest: str, number: int) -> Response:
    """A picture to show, or any other file to save. Opened by itself, neither may do anything."""
    _, _, files = _files(key, digest, number)
    file = work.file_in(files, number)
    kind = work.picture_type(file.name) or "application/octet-stream"
    reply = Response(file.read(), mimetype=kind)
    reply.headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
    reply.headers["Content-Disposition"] = "attachment"
    return reply


@pages.get("/files/<key>/<digest>/<int:number>/<int:page>.jpg")
def pdf_page(key: str, digest: str, number: int, page: int) -> Response:
    view, id, files = _files(key, digest, number)
    picture = site().reader.page(files, number, page, view.names.veil(id))
    return Response(picture, mimetype="image/jpeg")


def _item(view: View, number: int) -> str:
    items = list(view.run.items)
    return items[number - 1] if 0 < number <= len(items) else abort(404)


def _files(key: str, digest: str, number: int | None = None) -> tuple[View, str, work.Files]:
    if not digest.isalnum():
        abort(404)
    view = View()
    files = view.files(view.id_of(key), digest)
    if number is not None and number >= len(work.file_names(files.path)):
        abort(404)
    return view, view.id_of(key), files


def _without_heading(prompt: str, item: str) -> str:
    """A prompt, less a first line that only gives the item's name, and perhaps its points."""
    heading, _, rest = prompt.partition("\n")
    title = heading.strip("#* ")
    return rest if item in (title, title.rpartition(" (")[0]) else prompt


def _marked(view: View, item: str) -> int:
    marks = (mark for each in view.submissions.values() for mark in each.marks)
    return sum(mark.item == item and mark.score is not None for mark in marks)


def _unfinished(view: View) -> str | None:
    """The first item that is not marked for everyone."""
    size = len(view.submissions)
    return next((item for item in view.run.items if _marked(view, item) < size), None)


def _neighbours(order: Sequence[object], place: int) -> dict[str, object]:
    return {
        "previous": order[place - 1] if place else None,
        "following": order[place + 1] if place + 1 < len(order) else None,
    }


def _shown(at_first: int) -> int:
    return request.args.get("shown", at_first, type=int)


def _is_sought(view: View, id: str, *texts: str) -> bool:
    """Whether a submission, or one of these texts about it, has what was typed in the search."""
    if not (sought := searchable(request.args.get("find", "").strip())):
        return True
    words = [view.names.label(id), *texts]
    if not view.names.are_hidden:
        words.append(id)
        for person in hand_in_of(view.submissions[id]).people:
            words += person.id, person.email
    return any(sought in searchable(text) for text in words)


def _calls(view: View) -> list[tuple[str, str]]:
    """The ids and exercises whose call is in doubt, or was settled. Settling moves none of them."""
    found = []
    for place, exercise in enumerate(view.run.exercises):
        for id in view.names.order:
            is_typed = exercise in view.sheets.decided[id].calls | view.sheets.judged_calls[id]
            if is_typed or view.submissions[id].exercises[place].doubt:
                found.append((id, exercise))
    return found


def _parameters(view: View) -> dict[str, tuple[str, ...]]:
    with suppress(InputError):
        exercises = site().reader.course(view.run).assignment.exercises
        return {id: each.brief.parameters for id, each in exercises.items()}
    return {}


def _similarity(view: View) -> Similarity:
    digests = tuple((key, view.run.files(id)) for id, key in view.run.keys.items())
    return site().reader.similarity(view.run, digests)


def _pairs(report: Similarity) -> dict[str, Likeness]:
    """The similar pairs, by address. Each side's name is its submission's key."""
    pairs = [pair for group in report.groups for pair in group]
    found = {f"/similar/{pair.left.name}/{pair.right.name}": pair for pair in pairs}
    return found | {f"/similar/{pair.left.name}/solutions": pair for pair in report.with_solutions}
