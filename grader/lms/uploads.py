"""An upload: one attempt at an assignment, in the same form from every platform."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from fairdraw.reports.records import HandIn, Person


class Upload(Struct, frozen=True, kw_only=True):
    """What a download says of one attempt. It is stored as JSON, so a new field needs a default."""

    #: What the download calls whoever sent it. It is their id if there is no roster.
    id: str
    #: The sender, or the partners whom the platform lists, as the download spells them.
    people: tuple[Person, ...]
    #: None for plain files.
    platform: str | None = None
    #: The platform's own id: a user id, a participant id, a username or a submission's number.
    platform_id: str = ""
    #: The same in every upload of the same senders, even if a name changes between downloads.
    account: str = ""
    #: The download that held it.
    source: str = ""

    #: ISO 8601, with no offset where the download gives none.
    time: str | None = None
    #: Whether the platform itself marks it as late.
    late: bool = False
    #: Rises with each upload to the platform. None if the platform gives no order to trust.
    order: float | None = None
    #: Whether the platform names this attempt as the one that counts, even if it is not the last.
    active: bool = False
    #: The orders of the other attempts that the platform had when it said so.
    inactive: tuple[float, ...] = ()
    #: How many attempts the platform knows of, with this one.
    attempts: int = 1

    #: Whether the platform holds only this of the sender's work, in place of anything earlier.
    is_whole: bool = False
    #: Whether two ids are surely two people. A plain file may be misnamed, and then renamed.
    has_account: bool = False
    #: Whether the platform says who the partners are, anew with each attempt.
    lists_partners: bool = False
    #: The paths under which the platform takes a page of feedback back, in a zip.
    feedback_names: tuple[str, ...] = ()

    def outranks(self, other: "Upload") -> bool:
        """Whether the platform says that this attempt counts, rather than the other.

        If neither outranks the other, the platform has no word on it.
        """
        if self.platform != other.platform or self.order is None or other.order is None:
            return False
        if not (self.active and other.active and self.account == other.account):
            return self.order > other.order
        # Each was active in its own download. The download that knows of more is the newer.
        ours, theirs = {self.order, *self.inactive}, {other.order, *other.inactive}
        if ours == theirs:
            # An attempt is active when it is uploaded, so the earlier one was chosen after that.
            return self.order < other.order
        return other.order in ours and (self.order not in theirs or max(ours) > max(theirs))

    def is_reactivated_after(self, other: "Upload") -> bool:
        """Whether its senders went back to it from the other, which they had uploaded later."""
        return self.outranks(other) and (self.order or 0) < (other.order or 0)

    def hand_in(self) -> HandIn:
        """The upload as results record it, if there is no roster."""
        return HandIn(
            people=list(self.people),
            platform=self.platform,
            platform_id=self.platform_id,
            time=self.time,
            late=self.late,
            feedback_names=list(self.feedback_names),
            attempts=self.attempts,
        )


class LocatedUpload(NamedTuple):
    """An upload, and the file or folder that holds its files under the student's own names."""

    upload: Upload
    path: Path
