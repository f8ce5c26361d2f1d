"""What an instructor decided by hand."""

from msgspec import Struct


class Mark(Struct, frozen=True, kw_only=True):
    """An item that no program judges. Its score is None until it is marked."""

    item: str
    score: float | None
    max_score: float
    comment: str = ""


class Override(Struct, frozen=True, kw_only=True):
    """The exercise's score is the instructor's, in place of the `automatic` one."""

    automatic: float | None
    reason: str
