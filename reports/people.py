"""Who handed in what, and how a regrade changed it."""

from msgspec import Struct


class Person(Struct, frozen=True, kw_only=True):
    #: The roster's id if the person is in it, else what the download calls them.
    id: str
    name: str = ""
    email: str = ""


class HandIn(Struct, frozen=True, kw_only=True):
    #: Everyone who gets this submission's grade.
    people: list[Person]
    #: "canvas", "moodle", "blackboard", "gradescope" or "git"; None for plain files.
    platform: str | None = None
    #: The platform's own id for whoever handed in: a user id, a participant id or a username.
    platform_id: str = ""
    #: What the download calls the submission, whatever id a roster has given it.
    download_id: str = ""
    #: ISO 8601, with no offset where the download gives none.
    time: str | None = None
    #: Whether the platform itself marks it as late.
    late: bool = False
    #: For each who uploaded, the path under which the platform takes a page back, in a zip.
    feedback_names: list[str] = []
    #: How many attempts were seen. Only the latest is graded.
    attempts: int = 1
    #: It is from an earlier download, since the latest had nothing newer.
    kept: bool = False


class Move(Struct, frozen=True, kw_only=True):
    """An exercise, or an item marked by hand, whose score is not what the last run gave it."""

    submission: str
    exercise: str
    before: float | None
    after: float | None
