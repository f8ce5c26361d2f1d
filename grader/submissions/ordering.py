"""The order in which kept statements run."""

import heapq
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

_Piece = TypeVar("_Piece")


def in_order(
    needs: Mapping[_Piece, Sequence[_Piece]], position: Mapping[_Piece, int]
) -> list[_Piece]:
    """As they stand, except that a statement waits for what it needs from further down."""
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError:
        return sorted(needs, key=position.__getitem__)
    ready: list[tuple[int, _Piece]] = []
    order = []
    while sorter.is_active():
        for piece in sorter.get_ready():
            heapq.heappush(ready, (position[piece], piece))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return order
