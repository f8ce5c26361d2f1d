"""A submission's files as a marker sees them: answers, whole documents, pictures and code."""

import mimetypes
import posixpath
import re
import threading
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from markupsafe import Markup

from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError
from fairdraw.grading.decisions import assignment_of
from fairdraw.grading.sheets import stamp
from fairdraw.lms.matching import upload_of
from fairdraw.lms.uploads import LocatedUpload
from fairdraw.publish.questions import Questions
from fairdraw.reports.html.highlighting import highlighted
from fairdraw.reports.records import HandIn, Listing, Location, Person, Similarity
from fairdraw.review import rendering
from fairdraw.review.pdf import PdfDrawer
from fairdraw.review.report import LastRun
from fairdraw.review.veil import Veil
from fairdraw.similarity.comparing import compare_class
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.documents import cells_of, extension
from fairdraw.submissions.files import File, list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode
from fairdraw.submissions.written import WrittenAnswer, whole_answer

_LONGEST_FUNCTION = 80
#: A line that starts another top-level statement.
_AT_THE_MARGIN = re.compile(r"[^\s#{})\]]")


class Files(NamedTuple):
    """One version of a submission."""

    path: Path
    #: The address under which the server gives its files, by number.
    address: str


class ShownBlock(NamedTuple):
    file: str
    #: Prose, or else a listing.
    html: Markup
    lines: list[tuple[int, Markup]]
    outputs: list[Markup]


class ShownFile(NamedTuple):
    """A file that is not read as blocks."""

    name: str
    address: str
    kind: Literal["pdf", "page", "picture", "text", "other"]


class ShownAnswer(NamedTuple):
    blocks: list[ShownBlock]
    is_located: bool
    files: list[ShownFile]
    problems: list[str]


class AssignmentAndQuestions(NamedTuple):
    assignment: Assignment
    questions: Questions


class WorkReader:
    """Reads and renders. A submission's files never change, so the latest few are remembered."""

    def __init__(self) -> None:
        self.pdf = PdfDrawer()
        self._lock = threading.Lock()
        self._course: AssignmentAndQuestions | InputError | None = None
        self._sources: list[Path] = []
        self._stamps: object = None
        self._comparing = threading.Lock()
        self._compared: tuple[object, Similarity] | None = None
        self.answer = lru_cache(32)(self._answer)
        self.page_sizes = lru_cache(256)(self._page_sizes)
        self.page = lru_cache(64)(self._page)

    def course(self, run: LastRun) -> AssignmentAndQuestions:
        """The assignment, as its files are now. Raises `InputError` if it cannot be read."""
        with self._lock:
            path = run.journal.located(run.journal.record.assignment)
            if self._stamps != [*map(stamp, [path, *self._sources])]:
                try:
                    assignment = assignment_of(run.journal)
                    self._course = AssignmentAndQuestions(assignment, Questions(assignment))
                    self._sources = [*assignment.sources, *filter(None, [assignment.document])]
                except InputError as error:
                    self._course = error
                self._stamps = [*map(stamp, [path, *self._sources])]
            if not isinstance(self._course, AssignmentAndQuestions):
                raise InputError(str(self._course))
            return self._course

    def similarity(self, run: LastRun, digests: tuple[tuple[str, str], ...]) -> Similarity:
        """Compare the files with these digests, each under the key that comes with it."""
        assignment = self.course(run).assignment
        with self._comparing:
            if self._compared is None or self._compared[0] != digests:
                found = {}
                for key, digest in digests:
                    upload = upload_of(HandIn(people=[Person(id=key)]), id=key)
                    found[key] = LocatedUpload(upload, run.journal.path(digest))
                self._compared = digests, compare_class(assignment, found)
            return self._compared[1]

    def _answer(self, files: Files, questions: Questions | None, item: str) -> ShownAnswer:
        """The answer to an item or, with no `questions`, all that was handed in."""
        answer = questions.answers(files.path).get(item) if questions else None
        return _shown(answer or whole_answer(files.path), files)

    def _page_sizes(self, files: Files, number: int) -> list[tuple[float, float]]:
        return self.pdf.sizes(file_in(files, number).read())

    def _page(self, files: Files, number: int, page: int, veil: Veil | None) -> bytes:
        return self.pdf.page(file_in(files, number).read(), page, veil)


def file_in(files: Files, number: int) -> File:
    return list_files(files.path)[number]


def file_names(path: Path) -> list[str]:
    try:
        return [file.name for file in list_files(path)]
    except Unreadable:
        return []


def shown_file(name: str, address: str) -> ShownFile:
    ending = extension(name)
    if ending == ".pdf":
        return ShownFile(name, address, "pdf")
    if ending in (".html", ".htm"):
        return ShownFile(name, address, "page")
    if picture_type(name):
        return ShownFile(name, address, "picture")
    return ShownFile(name, address, "text" if ending in ("", ".txt") else "other")


def picture_type(name: str) -> str | None:
    kind = mimetypes.types_map.get(extension(name))
    return kind if kind in rendering.PICTURE_TYPES else None


def file_html(files: Files, number: int) -> Markup:
    """A knitted report, or a file of plain text."""
    file = file_in(files, number)
    text = decode(file.read())
    if shown_file(file.name, "").kind == "text":
        return rendering.printed(text)
    return rendering.page_html(text, partial(_picture, _addresses(files), file.name, {}))


def shown_blocks(blocks: list[Block], addresses: dict[str, str]) -> list[ShownBlock]:
    """`addresses` are those of the files that lie beside the documents, by name."""
    shown = []
    for block in blocks:
        # Front matter holds the author's name, and no answer.
        is_front_matter = block.kind == "raw" and block.number is None
        if is_front_matter or not (block.text.strip() or block.outputs):
            continue
        outputs = [*filter(None, map(rendering.output_html, block.outputs))]
        if block.kind == "code":
            language: Literal["python", "r"] = "r" if block.language == "r" else "python"
            lines = highlighted(Listing(language, block.line, block.text.rstrip()))
            shown.append(ShownBlock(block.file, Markup(), lines, outputs))
        else:
            pictures = partial(_picture, addresses, block.file, block.attachments)
            html = rendering.prose_html(block.text, pictures)
            shown.append(ShownBlock(block.file, html, [], outputs))
    return shown


@lru_cache(1024)
def definition(path: Path, location: Location) -> Listing | None:
    """The top-level statement that starts at a location."""
    with suppress(Unreadable):
        files = [file for file in list_files(path) if file.name == location.file]
        for cell in cells_of(files[0], Allowance()) if files else []:
            start, lines = location.line - cell.line, cell.text.split("\n")
            if cell.number != location.cell or not 0 <= start < len(lines):
                continue
            own = [lines[start]]
            for line in lines[start + 1 : start + _LONGEST_FUNCTION]:
                if _AT_THE_MARGIN.match(line) and _is_complete(own):
                    break
                own.append(line)
            return Listing(cell.language, location.line, "\n".join(own).rstrip())
    return None


def _is_complete(lines: list[str]) -> bool:
    text = "\n".join(lines)
    return text.count("{") <= text.count("}") and not lines[-1].startswith("@")


def _shown(answer: WrittenAnswer, files: Files) -> ShownAnswer:
    addresses = _addresses(files)
    others = [shown_file(file.name, addresses[file.name]) for file in answer.other_files]
    blocks = shown_blocks(answer.blocks, addresses)
    # A picture that stands in the text is not shown again below it.
    text = "".join(block.html for block in blocks)
    others = [file for file in others if f'"{file.address}/content"' not in text]
    return ShownAnswer(blocks, answer.is_located, others, answer.problems)


def _addresses(files: Files) -> dict[str, str]:
    return {name: f"{files.address}/{n}" for n, name in enumerate(file_names(files.path))}


def _picture(
    addresses: dict[str, str], document: str, attachments: dict[str, object], link: str
) -> str | None:
    name = unquote(link)
    if name.startswith("attachment:"):
        return rendering.picture_in(attachments.get(name.removeprefix("attachment:")))
    name = posixpath.normpath(posixpath.join(posixpath.dirname(document), name))
    return f"{addresses[name]}/content" if name in addresses and picture_type(name) else None
