"""Proposes the edits of one top-level statement.

Each edit has a *rarity*: roughly, minus the log of the chance that it is the one that is needed.
To take something away or exchange it is likelier than to add something, because there are so many
things that could be added. A variable that is never read is a strong hint, so an edit that reads
it is less rare. The rarities are judgements, and only ever decide the order of trying.
"""

from fairdraw.judge.edits.expressions import Expressions
from fairdraw.judge.edits.placement import Placement
from fairdraw.judge.edits.roles import Roles
from fairdraw.judge.edits.splices import Edit
from fairdraw.judge.edits.structure import Structure
from fairdraw.submissions.syntax import Node

#: About the rarity at which the common edits end, and the rare ones begin.
RARE = 5.5


def common_edits(code: Roles) -> list[Edit]:
    """The edits that undo the usual slips: some dozens for each line."""
    return Structure(code).common() + Placement(code).common() + Expressions(code).common()


def rare_edits(code: Roles, values: list[Node]) -> list[Edit]:
    """The edits that add a term or a factor to some values: hundreds for each line."""
    return Expressions(code).rare(values)
