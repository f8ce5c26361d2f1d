"""What submissions are called on the pages, with names shown or hidden."""

from functools import lru_cache
from itertools import permutations
from pathlib import PurePosixPath

from markupsafe import Markup

from fairdraw.grading.journal import hand_in_of
from fairdraw.reports.records import SubmissionResult
from fairdraw.reports.text import name_of
from fairdraw.review.report import LastRun
from fairdraw.review.veil import BLANK, Veil, words_of
from fairdraw.review.work import file_names


class Names:
    def __init__(self, run: LastRun, *, are_hidden: bool) -> None:
        self._run, self.are_hidden = run, are_hidden
        self._submissions = {each.id: each for each in run.results.submissions}
        #: The ids. When names are hidden their order must not give them away.
        self.order = list(self._submissions)
        if are_hidden:
            self.order.sort(key=run.keys.__getitem__)
        self.places = {id: place for place, id in enumerate(self.order)}
        self.veil = lru_cache(256)(self._veil)

    def label(self, id: str) -> str:
        if self.are_hidden:
            return f"Submission {self.places[id] + 1}"
        return name_of(self._submissions[id])

    def _veil(self, id: str) -> Veil | None:
        """What blanks out a submission's people and files, if names are hidden."""
        if not self.are_hidden:
            return None
        submission = self._submissions[id]
        blanks = dict.fromkeys(_ids_and_names(submission), BLANK)
        for path in map(PurePosixPath, file_names(self._run.journal.path(self._run.files(id)))):
            if path.suffix:
                blanks[str(path)] = blanks[path.name] = BLANK + path.suffix
        return Veil(blanks, _parts_of_names(submission))

    def veiled(self, html: str, id: str) -> Markup:
        """Some HTML about a submission. If names are hidden, its people and files are blanked."""
        veil = self.veil(id)
        return Markup(veil.over_html(html) if veil else html)


@lru_cache(4)
def names_in(run: LastRun, *, are_hidden: bool) -> Names:
    return Names(run, are_hidden=are_hidden)


def _ids_and_names(submission: SubmissionResult) -> set[str]:
    """What names its people, spelt exactly. A short id would be taken for a number in maths."""
    hand_in = hand_in_of(submission)
    # Without a roster, all that is known may be a file's name, such as `first_last`.
    ids = {submission.id, hand_in.download_id, submission.id.replace("_", " ").title()}
    for person in hand_in.people:
        ids |= {person.id, person.email, person.email.partition("@")[0], person.name}
    return {id for id in ids if len(id) > (4 if id.isdigit() else 2)}


def _parts_of_names(submission: SubmissionResult) -> set[str]:
    """Each word of its people's names, and each two run together."""
    parts = set()
    for person in hand_in_of(submission).people:
        words = words_of(person.name)
        parts |= {*words, *map("".join, permutations(words, 2))}
    return {part for part in parts if len(part) > 2}
