"""The order in which the drafts of a program are tried.

The commonest edits come first, but the drafts themselves soon show which lines can matter. A mend
must change the numbers that are wrong, and keep those that are right. A line none of whose drafts
has done that is put back, the further the more of them have been tried.
"""

import heapq
import math
from collections import Counter
from collections.abc import Sequence

from fairdraw.judge.lines.drafts import Draft, Drafts, ProgramLine

#: Each draft that shows a line to be idle makes its edits this much rarer, up to a limit.
_STEP, _FURTHEST = 0.25, 3.0


class DraftQueue:
    def __init__(self, drafts: Drafts, first: Sequence[Draft], rarest: float) -> None:
        """The `first` come before all others. No edit that is rarer than `rarest` comes at all."""
        self._first = list(first)
        self._queues = {line: drafts.on(line, rarest) for line in drafts.lines}
        self._heads = {line: next(queue, None) for line, queue in self._queues.items()}
        self._idle: Counter[ProgramLine] = Counter()
        self._hopeful: set[ProgramLine] = set()

    def take(self, count: int) -> list[Draft]:
        """The next drafts, each from the line whose next edit is the likeliest."""
        taken, self._first = self._first, []
        lines = list(self._heads)
        heap = [(self._rarity(line), place) for place, line in enumerate(lines)]
        heapq.heapify(heap)
        while heap and len(taken) < count:
            _, place = heap[0]
            line = lines[place]
            if not (draft := self._heads[line]):
                break
            taken.append(draft)
            self._heads[line] = next(self._queues[line], None)
            heapq.heapreplace(heap, (self._rarity(line), place))
        return taken

    def is_hopeful(self, line: ProgramLine) -> bool:
        return line in self._hopeful

    def note(self, draft: Draft, is_hopeful: bool) -> None:
        """Record whether a draft changed the wrong numbers and kept the right ones."""
        if is_hopeful:
            self._hopeful.add(draft.line)
        else:
            self._idle[draft.line] += 1

    def _rarity(self, line: ProgramLine) -> float:
        if not (draft := self._heads[line]):
            return math.inf
        if line in self._hopeful:
            return draft.edit.rarity
        return draft.edit.rarity + min(_STEP * self._idle[line], _FURTHEST)
