"""The edits of where statements stand: one too many, one too few, or one in the wrong place."""

from collections.abc import Iterator
from itertools import permutations

from fairdraw.judge.edits.lookalikes import DRAWS
from fairdraw.judge.edits.roles import LOOPS, Roles, are_alike, have_common_name, names_in
from fairdraw.judge.edits.splices import Edit, Splice
from fairdraw.submissions.syntax import Node

_NOTHING = {"python": "pass", "r": "NULL"}
_ASSIGNS = {"python": "=", "r": "<-"}
_NESTING = *LOOPS, "if"
#: How many statements away a statement may belong.
_FURTHEST = 4


class Placement:
    def __init__(self, code: Roles) -> None:
        self._code = code

    def common(self) -> list[Edit]:
        edits: list[Edit] = []
        for block in self._code.nodes:
            if block.kind == "block" and block.parent:
                statements = [each for each in block.children if each in self._code.computing]
                for place, statement in enumerate(statements):
                    edits += self._moved(statements, place)
                    edits += self._with_other_end(statements, place)
                    edits += self._afresh(statement)
                if statements and block.parent.kind == "if":
                    edits += self._completed(block, statements[-1])
        return edits

    def _moved(self, statements: list[Node], place: int) -> Iterator[Edit]:
        """A statement that should not be there, or should stand elsewhere."""
        own = statements[place]
        if own.kind in ("function", *LOOPS) or own.word == "classdef":
            return
        gone = Splice(own.start, own.end, _NOTHING[self._code.language])
        is_seeding = any("seed" in each.word for each in own.walk())
        if is_seeding or not self._code.is_only_assignment(own):
            yield Edit(1 if is_seeding else 4, own.start, (gone,))
        for distance, other in enumerate(statements, -place):
            if not (distance and abs(distance) <= _FURTHEST and have_common_name(own, other)):
                continue
            # Of two statements that are in each other's places, the shorter is the one astray.
            rarity = 3 + abs(distance) / 3 + min(own.end - own.start, 100) / 200
            beside = self._after if distance > 0 else self._before
            yield Edit(rarity, own.start, (gone, beside(other, [own])))
            if other.kind in _NESTING:
                for inner in other.children:
                    if inner.kind == "block" and inner.children:
                        first, last = inner.children[0], inner.children[-1]
                        yield Edit(rarity, own.start, (gone, self._before(first, [own])))
                        yield Edit(rarity, own.start, (gone, self._after(last, [own])))
        if outer := _around(own):
            is_last = place == len(statements) - 1
            yield Edit(3 if is_last else 4.5, own.start, (gone, self._after(outer, [own])))
            yield Edit(4.5 if place else 3.5, own.start, (gone, self._before(outer, [own])))

    def _with_other_end(self, statements: list[Node], place: int) -> Iterator[Edit]:
        """A block that ends too late or too soon, by several statements."""
        own, rest = statements[place], statements[place:]
        if (outer := _around(own)) and place and len(rest) > 1:
            gone = Splice(own.start, rest[-1].end, _NOTHING[self._code.language])
            yield Edit(4, own.start, (gone, self._after(outer, rest)))
        body = own.children[-1] if own.kind in _NESTING else own
        if body.kind == "block" and body.children:
            for end in range(3, len(rest)):
                gone = Splice(rest[1].start, rest[end - 1].end, _NOTHING[self._code.language])
                there = self._after(body.children[-1], rest[1:end])
                yield Edit(4.5, rest[1].start, (gone, there))

    def _afresh(self, statement: Node) -> Iterator[Edit]:
        """A value that is used again, where it should be drawn or worked out anew."""
        if statement.kind in (*LOOPS, "function"):
            return
        for name in names_in(statement.children[0] if statement.kind == "if" else statement):
            making = self._assignments_for(name, statement)
            if making and (self._is_stale(making[-1], statement) or _draws(making[0])):
                yield Edit(4.2, statement.start, (self._before(statement, making),))

    def _assignments_for(self, name: str, user: Node) -> list[Node]:
        """The one assignment to a name that comes before its use, after those of its draws."""
        settings = [each.parent for each in self._code.settings if each.word == name]
        setting = settings[0] if len(settings) == 1 else None
        if not (setting and setting.kind == "assign" and setting.end <= user.start):
            return []
        if setting.children[1].kind == "function":
            return []
        earlier = [self._assignments_for(each, setting) for each in names_in(setting.children[1])]
        assignments = []
        for steps in earlier:
            if steps and _draws(steps[0]):
                assignments += steps
        return [*assignments, setting]

    def _is_stale(self, setting: Node, user: Node) -> bool:
        """Whether something that a value was worked out from may have changed before its use."""
        loops = [outer for outer in user.ancestors() if outer.kind in LOOPS]
        end = max([user.start, *(loop.end for loop in loops if loop.start > setting.start)])
        inputs = names_in(setting.children[1])
        return any(n.word in inputs and setting.end < n.start < end for n in self._code.settings)

    def _completed(self, branch: Node, last: Node) -> Iterator[Edit]:
        """A branch that should also leave its loop, or update another variable."""
        if any(outer.kind in LOOPS for outer in branch.ancestors()):
            yield Edit(4, last.start, (self._with_line_after(last, "break"),))
        if last.kind == "assign":
            for old, new in permutations(self._code.in_reach(last), 2):
                if are_alike(old, new) or self._code.are_made_alike(old, new):
                    text = f"{old} {_ASSIGNS[self._code.language]} {new}"
                    yield Edit(4.2, last.start, (self._with_line_after(last, text),))

    def _before(self, statement: Node, moved: list[Node]) -> Splice:
        indent = self._indent(statement)
        return Splice(statement.start, statement.start, f"{self._text(moved, indent)}\n{indent}")

    def _after(self, statement: Node, moved: list[Node]) -> Splice:
        return self._with_line_after(statement, self._text(moved, self._indent(statement)))

    def _with_line_after(self, statement: Node, text: str) -> Splice:
        return Splice(statement.end, statement.end, f"\n{self._indent(statement)}{text}")

    def _text(self, statements: list[Node], indent: str) -> str:
        """The statements' source, with every line but the first at another indentation."""
        source = self._code.source
        texts = (source[s.start : s.end].replace(f"\n{self._indent(s)}", "\n") for s in statements)
        return "\n".join(texts).replace("\n", f"\n{indent}")

    def _indent(self, statement: Node) -> str:
        line = self._code.source[: statement.start].rpartition("\n")[2]
        return line.removesuffix(line.lstrip())


def _around(statement: Node) -> Node | None:
    """The loop or the branch whose block holds a statement, if that is a statement itself."""
    outer = statement.parent and statement.parent.parent
    if outer and outer.kind in _NESTING and outer.parent and outer.parent.kind == "block":
        return outer
    return None


def _draws(statement: Node) -> bool:
    return any(node.kind == "call" and node.word in DRAWS for node in statement.walk())
