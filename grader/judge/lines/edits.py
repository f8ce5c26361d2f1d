"""The small edits that undo a slip, or make one, in Python and R alike.

Each edit has a *rarity*: roughly, minus the log of the chance that it is the one that is needed.
To take something away or exchange it is likelier than to add something, because there are so many
things that could be added. A variable that is never read is a strong hint, so an edit that reads
it is less rare. The rarities are judgements, and only ever decide the order of trying.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from fairdraw.judge.lines.lookalikes import DRAWS, OPTIONS, SHOWING, lookalikes_of
from fairdraw.judge.lines.phrases import COMPARISONS, Phrase, Phrases
from fairdraw.submissions.program import Language
from fairdraw.submissions.syntax import Node

_OTHER_OPERATORS: dict[str, dict[str, float]] = {
    "+": {"-": 2, "*": 3.5, "/": 5},
    "-": {"+": 2, "/": 3.5, "*": 5},
    "*": {"/": 2, "+": 3.5, "@": 3.5, "^": 4, "-": 5},
    "/": {"*": 2, "-": 3.5, "//": 4.5, "+": 5},
    "^": {"*": 2},
    "@": {"*": 2},
    "//": {"/": 1, "%": 4},
    "%": {"//": 2},
    "<": {"<=": 2, ">": 2, ">=": 3},
    "<=": {"<": 2, ">": 2, ">=": 3, "==": 4},
    ">": {">=": 2, "<": 2, "<=": 3},
    ">=": {">": 2, "<": 2, "<=": 3, "==": 4},
    "==": {"!=": 2, "<=": 3.5, ">=": 3.5},
    "!=": {"==": 2},
    "and": {"or": 2},
    "or": {"and": 2},
    "&": {"|": 2},
    "|": {"&": 2},
}
_ARITHMETIC = "+", "-", "*", "/", "^", "@", "//", "%", ":"
_VALUES = "name", "number", "binary", "unary", "call", "index", "attribute"
_LOOPS = "for", "while"
_COUNTING = "range", "arange", "seq_len", "seq", "integers", "randint", "sample.int", "rep"
#: How much less rare an edit is that reads a variable which nothing else reads.
_UNREAD = 2.5


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    rarity: float
    #: A place in the source, on the line that is at fault if this is the edit that is needed.
    at: int
    splices: tuple[Splice, ...]


def spliced(source: str, splices: Iterable[Splice]) -> str:
    """The source with each splice made, but for any that starts within another."""
    pieces, done = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if start >= done:
            pieces += [source[done:start], text]
            done = end
    return "".join([*pieces, source[done:]])


#: Replacements for a node, each with its rarity.
Choices = Iterator[tuple[float, Phrase]]


class Editor:
    """Proposes edits of one top-level statement."""

    def __init__(
        self, source: str, tree: Node, language: Language, functions: Collection[str] = ()
    ) -> None:
        """`functions` are the names of the author's other functions."""
        self._source, self._language, self._functions = source, language, functions
        self._write = Phrases(source, language)
        self._nodes = list(_computing(tree))
        self._called = {n.word for n in self._nodes if n.kind == "name" and _is_called(n)}
        self._set = [n for n in tree.walk() if n.kind == "parameter" or _is_set(n)]
        self._variables = {node.word for node in self._set} - self._called - {"rng", "self", "_"}
        self._values = [node for node in self._nodes if self._is_value(node)]
        self._homes = {node: _function_around(node) for node in self._set}
        self._reach: dict[Node, list[str]] = {}
        self._read = [node for node in self._values if node.kind == "name"]
        counters = {n.word for n in self._set if n.parent and n.parent.kind in ("for", "each")}
        self._unread = self._variables - {node.word for node in self._read} - counters

    def common(self) -> list[Edit]:
        """The edits that undo the usual slips: some dozens for each line."""
        edits = [edit for node in self._nodes for edit in self._of_structure(node)]
        return edits + self._replacing({node: self._usual(node) for node in self._values})

    def rare(self) -> list[Edit]:
        """The edits that add a term or a factor: some hundreds for each line."""
        return self._replacing({node: self._additions(node) for node in self._values})

    def _replacing(self, choices: dict[Node, Choices]) -> list[Edit]:
        """An edit for each choice, and one for each that suits an expression wherever it stands."""
        edits = []
        repeated: dict[tuple[str, str], list[Edit]] = defaultdict(list)
        for node, own in choices.items():
            before = self._write.of(node).text
            for rarity, phrase in own:
                splice = Splice(node.start, node.end, self._write.in_place_of(node, phrase))
                edits.append(Edit(rarity, self._changed_at(splice), (splice,)))
                repeated[before, phrase.text].append(edits[-1])
        for (before, _), alike in repeated.items():
            if len(alike) > 1:
                rarity = min(edit.rarity for edit in alike) + (2.5 if len(before) < 4 else 1.5)
                edits.append(Edit(rarity, alike[0].at, tuple(e.splices[0] for e in alike)))
        return edits

    def _changed_at(self, splice: Splice) -> int:
        """Where the new text parts from the old, spaces and brackets apart."""
        old = self._source[splice.start : splice.end]
        if "\n" not in old:
            return splice.start
        new = (letter for letter in splice.text if letter not in "() \t\n")
        for place, letter in enumerate(old):
            if letter not in "() \t\n" and letter != next(new, ""):
                return splice.start + place
        return splice.end - 1

    # Other expressions in the place of one.

    def _usual(self, node: Node) -> Choices:
        if node.kind == "number":
            yield from self._other_numbers(node)
            return
        if node.kind == "name":
            yield from self._other_names(node)
        elif node.kind == "binary":
            yield from self._other_operations(node)
            yield from self._regrouped(node)
        elif node.kind == "unary":
            yield 2, self._write.of(node.children[0])
        else:
            yield from self._unwrapped(node)
        if node.kind in ("index", "attribute"):  # The old value, where the new one has a name.
            for name in self._in_reach(node):
                is_alike = _are_alike(name, node.children[0].word) or name == node.word
                yield 3.8 if is_alike else 5.2, Phrase(name)
        if not _is_condition(node):
            yield from self._with_unread(node)
        if _is_whole(node):
            yield from self._with_corrections(node)
        if _is_condition(node):
            yield 3.5, self._write.opposite(self._write.of(node))
        else:
            yield from self._wrapped(node)

    def _other_numbers(self, node: Node) -> Choices:
        try:
            value = float(node.word.removesuffix("L"))
        except ValueError:  # Such as 0x10.
            return
        others = [
            (2, value + 1),
            (2.2 if value else 3, value - 1),
            (3.5, 2 * value),
            (3.5, value / 2),
        ]
        others += [(4, other) for other in (0, 1, 2, 0.5, -value, value**2)]
        if value > 0:
            others += [(4, 1 / value), (5, 10 * value), (5, value / 10)]
            yield 4, self._write.call("sqrt", self._write.of(node))
        if 0 < value < 0.01:  # A tolerance, or a small constant that is added.
            others += [(3, 1e-10), (3, 0)]
        if value >= 20:  # A cap.
            others.append((3, 1000 * value))
        for rarity, other in others:
            if other != value and math.isfinite(other):
                yield rarity, self._write.number(other)
        if self._language == "python" and node.word.isdigit() and not _is_count(node):
            yield 5, Phrase(f"{node.word}.0")
        for name in self._in_reach(node):
            is_counter = _is_count(node) and name in _counters(node)
            yield 3.5 if is_counter else self._reading(name, 5.5), Phrase(name)
            if value == 1 and _is_parameter_of_draw(node):  # One draw, where many are needed.
                yield 4, Phrase(name)
                yield 4, self._write.sizes(Phrase(name))[0]
            if is_counter:
                yield 4, self._write.binary(Phrase(name), "-", Phrase("1"))

    def _other_names(self, node: Node) -> Choices:
        for name in self._in_reach(node):
            if name != node.word:
                is_alike = _are_alike(name, node.word) or name in self._made_from(node.word)
                yield self._reading(name, 3 if is_alike else 4), Phrase(name)
        for part in self._values:
            if part.kind == "attribute" and part.children[0].word in self._in_reach(node):
                whole = self._write.of(part).text.removesuffix(part.word)
                yield 3.5 if self._language == "r" else 6, Phrase(whole + node.word)
        yield 5, Phrase("1")
        for counter in _counters(node):
            yield 5, self._write.index(Phrase(node.word), counter)

    def _other_operations(self, node: Node) -> Choices:
        left, right = map(self._write.of, node.children)
        for operator, rarity in _OTHER_OPERATORS.get(node.word, {}).items():
            yield rarity, self._write.binary(left, operator, right)
        if node.word in ("-", "/", "^", "@"):
            yield 2.5, self._write.binary(right, node.word, left)
        if node.word not in (*COMPARISONS, ":"):
            yield 2.8, left
            yield 3.2, self._write.negative(right) if node.word == "-" else right
        if node.word == "@":
            yield 3.5, self._write.binary(left, "*", left)
        if node.word in ("*", "@"):
            outer = self._write.call("outer", Phrase(f"{left.text}, {right.text}"))
            yield 5, outer

    def _regrouped(self, node: Node) -> Choices:
        """The same operands and operators, with a bracket moved."""
        write, (left, right) = self._write, node.children
        if node.word not in _ARITHMETIC:
            return
        is_all_one = left.word + node.word in ("++", "+-", "**", "*/")
        if left.kind == "binary" and left.word in _ARITHMETIC and not is_all_one:
            a, b = map(write.of, left.children)
            yield 3, write.binary(a, left.word, write.binary(b, node.word, write.of(right)))
            yield 4.5, write.binary(write.binary(a, node.word, write.of(right)), left.word, b)
        if right.kind == "binary" and right.word in _ARITHMETIC:
            b, c = map(write.of, right.children)
            yield 3, write.binary(write.binary(write.of(left), node.word, b), right.word, c)
        if left.kind == "unary" and left.word == "-":
            inner = write.binary(write.of(left.children[0]), node.word, write.of(right))
            yield 3.5, write.negative(inner)
        # Any operator within may have been meant to apply last, as the `:` of `a + 1:n * b`.
        for inner in _chained(node):
            if inner.parent is not node:
                before = self._source[node.start : inner.children[0].end]
                after = self._source[inner.children[1].start : node.end]
                yield 4, write.binary(Phrase(before, 0), inner.word, Phrase(after, 0))
        for call in node.children:
            if call.kind == "call" and (argument := self._subject(call)):
                sides = [write.of(argument if side is call else side) for side in node.children]
                yield 3.8, self._with(call, argument, write.binary(sides[0], node.word, sides[1]))

    def _unwrapped(self, node: Node) -> Choices:
        """What a call, an index or an attribute is applied to, and a call of only a part of it."""
        write = self._write
        if node.kind != "call":
            if self._is_value(node.children[0]):
                yield 2.5 if node.word == "T" else 4, write.of(node.children[0])
            return
        subject = self._subject(node)
        if not subject or node.word in DRAWS:
            return
        yield 2.7, write.of(subject)
        for argument in node.children[2:3]:
            if argument.kind != "keyword":
                yield 3.5, write.of(argument)
        if subject.kind == "binary" and subject.word in _ARITHMETIC:
            left, right = map(write.of, subject.children)
            yield 3.5, write.binary(self._with(node, subject, left), subject.word, right)
            yield 3.5, write.binary(left, subject.word, self._with(node, subject, right))

    def _wrapped(self, node: Node) -> Choices:
        write, own = self._write, self._write.of(node)
        one, two = Phrase("1"), Phrase("2")
        if _is_count(node):
            yield 3, write.binary(own, "+", one)
            yield 3, write.binary(own, "-", one)
            return
        # A slip is likeliest in a whole value, and most of all in a distribution's parameter.
        base = 4.3 if _is_whole(node) else 4.9
        if _is_parameter_of_draw(node):
            base = 3
        elif node.kind == "call" and node.word in DRAWS:
            base = 5  # A slip further on can often be undone by bending the draw.
        divides = _is_divisor(node) or node.word in ("len", "length", "nrow")
        yield base, write.call("sqrt", own)
        yield base + 0.2, write.binary(own, "^", two)
        yield base + 0.2, write.binary(one, "/", own)
        yield base + 0.1, write.call("log", own)
        yield base + 0.5, write.call("exp", own)
        yield base + 0.3, write.negative(own)
        yield base + 0.5, write.call("abs", own)
        yield base + 0.5, write.binary(one, "-", own)
        yield base + 0.2, write.binary(own, "/", two)
        yield base + 0.2, write.binary(two, "*", own)
        yield 3.8 if divides else base + 0.6, write.binary(own, "+", one)
        yield 3.8 if divides else base + 0.6, write.binary(own, "-", one)
        is_matrix = (node.parent and node.parent.word in ("@", "dot")) or node.word.endswith("chol")
        yield 3.5 if is_matrix else base + 1.2, write.call("t", own)
        if is_matrix and node.kind == "name":
            yield 5, write.call("root", own)
        if _is_whole(node):
            yield base + 1, write.call("sum", own)
            yield base + 1.5, write.call("mean", own)
            yield base + 1.5, write.call("solve", own)
        if self._language == "python" and _is_whole(node):
            is_alias = node.kind == "name" and not _is_parameter_of_draw(node)
            yield 3 if is_alias else 5.5, write.call("copy", own)
            yield 5.5, write.call("float", own)

    def _additions(self, node: Node) -> Choices:
        write, own = self._write, self._write.of(node)
        if _is_condition(node):
            return
        base = 6.5 if _is_whole(node) or _is_divisor(node) else 7.5
        names = self._in_reach(node)
        if node.kind == "number":
            for name in names:
                yield from ((7, size) for size in write.sizes(Phrase(name)))
            return
        for name in names:
            if _is_count(node):  # Only a whole number makes sense.
                for operator in "+-*":
                    yield 6.5, write.binary(own, operator, Phrase(name))
                continue
            rarity, other = self._reading(name, base), Phrase(name)
            for operator in "*/+-":
                yield rarity, write.binary(own, operator, other)
            for operator in "*/":
                for size in write.sizes(other):
                    yield rarity + 0.7, write.binary(own, operator, size)
                yield rarity + 1.5, write.binary(own, operator, write.call("sqrt", other))
                yield (
                    rarity + 1.5,
                    write.binary(own, operator, write.binary(other, "^", Phrase("2"))),
                )
            yield rarity + 1.5, write.binary(own, "*", write.binary(Phrase("1"), "-", other))
            yield rarity + 1.5, write.binary(own, "-", write.call("mean", other))
            for operator in "+-" if _is_whole(node) else "":
                yield rarity + 0.5, write.binary(own, operator, write.call("log", other))
            if node.kind != "name":
                yield rarity, other
            yield rarity + 1.5, write.call("mean", other)
        if _is_count(node):
            return
        for operator, function in ("/", "sum"), ("-", "mean"), ("-", "max"):
            yield base + 0.5, write.binary(own, operator, write.call(function, own))
        for function in "cumsum", "sort", "floor", "diag", "diff", "max":
            yield base + 0.5, write.call(function, own)
        for subscript in _SUBSCRIPTS[self._language]:
            yield base + 0.5, write.index(own, subscript)
        for other in self._borrowed(node, names):
            yield base + 0.7, other
            for operator in "*/+-":
                yield base + 1, write.binary(own, operator, other)

    def _with_unread(self, node: Node) -> Choices:
        """With a term or a factor that was worked out or handed in, and then forgotten."""
        for name in self._in_reach(node) if self._unread else ():
            for operator in "*/+-" if name in self._unread else "":
                phrase = self._write.binary(self._write.of(node), operator, Phrase(name))
                yield 4 if _is_whole(node) or _is_divisor(node) else 4.8, phrase

    def _with_corrections(self, node: Node) -> Choices:
        """With a Jacobian, or the ratio of a proposal's densities."""
        write, own = self._write, self._write.of(node)
        if node.kind != "binary" or node.word not in "+-/":
            return
        names = self._in_reach(node)
        # The two states are what one function is applied to.
        given: dict[str, dict[str, None]] = defaultdict(dict)
        for call in self._values:
            if call.kind == "call" and len(call.children) == 2 and call.children[1].word in names:
                given[write.of(call.children[0]).text][call.children[1].word] = None
        parameters = {each.word for each in self._set if each.kind == "parameter"}
        functions = sorted(parameters & self._unread | {"log"})
        for states in given.values():
            for pair in combinations(map(Phrase, states), 2):
                for new, old in pair, pair[::-1]:
                    yield 5, write.binary(write.binary(own, "*", new), "/", old)
                    for function in functions:
                        more, less = (self._applied(function, state) for state in (new, old))
                        rarity = 4 if function == "log" else 3
                        yield rarity, write.binary(write.binary(own, "+", more), "-", less)

    def _applied(self, function: str, argument: Phrase) -> Phrase:
        if function == "log":
            return self._write.call(function, argument)
        return Phrase(f"{function}({argument.text})")

    def _borrowed(self, node: Node, names: list[str]) -> list[Phrase]:
        """The short expressions that the author wrote elsewhere, and that make sense here."""
        found: dict[Phrase, None] = {}
        for other in self._values:
            if other.children and other.end - other.start < 30 and not _is_condition(other):
                used = {each.word for each in other.walk() if each.kind == "name"}
                if used & self._variables <= {*names} and other is not node:
                    found[self._write.of(other)] = None
        return list(found)[:30]

    # Edits of calls, statements and their order.

    def _of_structure(self, node: Node) -> Iterator[Edit]:
        if node.kind == "flag":
            yield self._edit(2, node, self._write.flag(node.word[0] == "F").text)
        elif node.kind == "jump":
            other = "break" if node.word == "continue" else _CONTINUE[self._language]
            yield self._edit(2.5, node, other)
        elif node.kind == "call":
            yield from self._of_function(node)
            yield from self._of_arguments(node)
        elif node.kind in ("index", "slice"):
            yield from self._of_subscripts(node)
        elif node.kind == "assign":
            yield from self._of_assignment(node)
        elif node.kind == "block" and node.parent:
            yield from self._of_block(node)
        elif node.kind == "function":
            yield from self._without_overwriting(node)
        if node.kind == "if":
            yield self._edit(4.5, node.children[0], self._write.flag(True).text)
            yield self._edit(4.5, node.children[0], self._write.flag(False).text)
        if (
            node.kind == "if"
            and self._source.startswith("if", node.start)
            and not node.children[2:]
        ):
            yield Edit(4.5, node.start, (Splice(node.start, node.start + 2, "while"),))
        if node.kind in _VALUES and _is_whole(node):
            yield from self._with_names_exchanged(node)

    def _of_function(self, call: Node) -> Iterator[Edit]:
        function = call.children[0]
        if not self._source.endswith(call.word, 0, function.end):
            return
        name = Splice(function.end - len(call.word), function.end, "")
        others = dict.fromkeys(lookalikes_of(call.word, self._language), 3.0)
        own = {*self._functions, *(n.word for n in self._set if n.word in self._called)}
        if call.word in own:
            others |= dict.fromkeys(sorted(own - {call.word}), 3.5)
        namesakes = [n.children[0] for n in self._nodes if n.kind == "call" and n.word == call.word]
        for other, rarity in others.items():
            yield Edit(rarity, name.start, (name._replace(text=other),))
            if len(namesakes) > 1 and function is namesakes[0]:
                everywhere = (Splice(n.end - len(call.word), n.end, other) for n in namesakes)
                yield Edit(rarity + 2, name.start, tuple(everywhere))
            if function.kind == "name" and self._language == "python" and other not in own:
                yield Edit(rarity + 1, name.start, (name._replace(text=f"np.{other}"),))

    def _of_arguments(self, call: Node) -> Iterator[Edit]:
        arguments = call.children[1:]
        values = [each.children[0] if each.kind == "keyword" else each for each in arguments]
        for (i, one), (j, other) in combinations(enumerate(values[:6]), 2):
            yield self._exchange(2 if (i, j) == (0, 1) else 3, one, other)
        for before, argument in pairwise(arguments):
            comma = self._source.rfind(",", 0, argument.start)
            if comma >= before.end:
                yield Edit(3.5, argument.start, (Splice(comma, argument.end, ""),))
        given = {argument.word: argument for argument in arguments if argument.kind == "keyword"}
        if self._language == "python" and len(arguments) == 1 and arguments[0].word in given:
            yield self._edit(3.5, arguments[0], "")
        for word, argument in given.items():
            for keyword in lookalikes_of(f"{word}=", self._language):
                renaming = Splice(argument.start, argument.start + len(word), keyword.rstrip("="))
                yield Edit(2.5, argument.start, (renaming,))
        closing = call.end - 1
        for option in OPTIONS[self._language].get(call.word, ()):
            if option.partition("=")[0].strip() not in given:
                text = f", {option}" if arguments else option
                yield Edit(3, closing, (Splice(closing, closing, text),))
        if call.word in DRAWS:  # A parameter is missing, or one draw stands for many.
            for name in self._in_reach(call):
                options = {name: self._reading(name, 5.5)}
                if self._language == "python" and "size" not in given:
                    options |= {f"size={name}": 4.5, f"size=len({name})": 4.5}
                for option, rarity in options.items():
                    text = f", {option}" if arguments else option
                    yield Edit(rarity, closing, (Splice(closing, closing, text),))
        for other in self._values:  # As in a ratio of densities that is upside down.
            is_like = other.kind == "call" and other.word == call.word and other.start >= call.end
            pair = [*values, *other.children[1:]]
            if is_like and [each.kind for each in pair] == ["name", "name"]:
                yield self._exchange(3.5, *pair)

    def _of_subscripts(self, node: Node) -> Iterator[Edit]:
        if node.kind == "slice":
            text = self._source[node.start : node.end]
            first, _, last = text.partition(":")
            for other in f"{first}:", f":{last}", f"{first or 1}:{last}", f"{first}:{last or -1}":
                yield self._edit(3.5, node, other)
            yield self._edit(3.5, node, f"{last}:{first}")
            if text == "1:" or text == ":-1":
                yield self._edit(3, node, "1:" if text == ":-1" else ":-1")
            return
        opening = self._source.find("[", node.children[0].end) + 1
        inside = self._source[opening : node.end - 1]
        if inside.count(",") == 1 and "[" not in inside:
            first, second = (part.strip() for part in inside.split(","))
            yield Edit(3, opening, (Splice(opening, node.end - 1, f"{second}, {first}"),))
        elif "," not in inside:
            other = f":, {inside}" if self._language == "python" else f"{inside}, "
            yield Edit(4.5, opening, (Splice(opening, node.end - 1, other),))

    def _of_assignment(self, node: Node) -> Iterator[Edit]:
        write, (target, value) = self._write, node.children
        if value.kind == "function":
            return
        if node.word:
            yield self._assigning(2.5, node, "")
            yield Edit(3, node.start, (self._not_in_place(node),))
            for operator, rarity in _OTHER_OPERATORS.get(node.word, {}).items():
                if operator in "+-*/":
                    yield self._assigning(rarity, node, operator)
        elif any(outer.kind in _LOOPS for outer in node.ancestors()):
            for operator, rarity in ("+", 3.5), ("*", 4.5), ("-", 4.5):
                total = write.binary(write.of(target), operator, write.of(value))
                yield self._edit(rarity, value, total.text)
        if target.kind == "name":
            for name in self._in_reach(node):
                if name != target.word:
                    yield self._edit(4 if target.word in self._unread else 6, target, name)

    def _assigning(self, rarity: float, node: Node, operator: str) -> Edit:
        target, value = (self._write.of(side) for side in node.children)
        return self._edit(rarity, node, f"{target.text} {operator}= {value.within(1)}")

    def _not_in_place(self, node: Node) -> Splice:
        target, value = (self._write.of(side) for side in node.children)
        total = self._write.binary(target, node.word, value)
        return Splice(node.start, node.end, f"{target.text} = {total.text}")

    def _without_overwriting(self, function: Node) -> Iterator[Edit]:
        """Every `x += y` as `x = x + y`, and a copy of an argument whose elements are set."""
        assignments = [node for node in function.walk() if node.kind == "assign"]
        in_place = [node for node in assignments if node.word and node.children[0].kind == "name"]
        if len(in_place) > 1:
            yield Edit(3.5, in_place[0].start, tuple(map(self._not_in_place, in_place)))
        *parameters, body = function.children
        for parameter in parameters if self._language == "python" else ():
            targets = (node.children[0] for node in assignments)
            for target in targets:
                if target.kind == "index" and target.children[0].word == parameter.word:
                    copying = f"{parameter.word} = np.array({parameter.word})"
                    yield Edit(4, target.start, (self._before(body.children[0], copying),))
                    break

    def _with_names_exchanged(self, node: Node) -> Iterator[Edit]:
        """Two variables in each other's places throughout, as in a ratio that is upside down."""
        read = [each for each in node.walk() if each in self._read]
        names = list(dict.fromkeys(each.word for each in read))
        for pair in combinations(names if len(names) <= 6 else (), 2):
            places = [each for each in read if each.word in pair]
            other = dict(zip(pair, pair[::-1], strict=True))
            splices = tuple(Splice(each.start, each.end, other[each.word]) for each in places)
            yield Edit(3.5 if _are_alike(*pair) else 4.5, places[0].start, splices)

    def _of_block(self, block: Node) -> Iterator[Edit]:
        """A statement that should not be there, or should stand elsewhere."""
        statements = [each for each in block.children if each in self._nodes]
        for place, statement in enumerate(statements):
            if statement.kind not in ("assign", "call", "jump"):
                continue
            gone = Splice(statement.start, statement.end, _NOTHING[self._language])
            is_seeding = any("seed" in each.word for each in statement.walk())
            if is_seeding or not self._is_only_setting(statement):
                yield Edit(1 if is_seeding else 4, statement.start, (gone,))
            text = self._source[statement.start : statement.end]
            for rarity, there in self._other_places(text, statements, place):
                yield Edit(rarity, statement.start, (gone, there))

    def _other_places(
        self, text: str, statements: list[Node], place: int
    ) -> Iterator[tuple[float, Splice]]:
        own, block = statements[place], statements[place].parent
        for distance, other in enumerate(statements, -place):
            if not (distance and abs(distance) <= 4 and _have_common_name(own, other)):
                continue
            rarity = 4 + abs(distance) / 4
            yield rarity, (self._after if distance > 0 else self._before)(other, text)
            for inner in other.children if other.kind in (*_LOOPS, "if") else ():
                if inner.kind == "block" and inner.children:
                    yield rarity, self._before(inner.children[0], text)
                    # A line that is indented too little comes just after its place.
                    yield 3.5 if distance == -1 else rarity, self._after(inner.children[-1], text)
        outer = block and block.parent
        if (
            outer
            and outer.kind in (*_LOOPS, "if")
            and outer.parent
            and outer.parent.kind == "block"
        ):
            yield 3.8 if place == len(statements) - 1 else 5, self._after(outer, text)
            yield 4 if place == 0 else 5, self._before(outer, text)

    def _before(self, statement: Node, text: str) -> Splice:
        return Splice(statement.start, statement.start, f"{text}\n{self._indent(statement)}")

    def _after(self, statement: Node, text: str) -> Splice:
        return Splice(statement.end, statement.end, f"\n{self._indent(statement)}{text}")

    def _indent(self, statement: Node) -> str:
        line = self._source[: statement.start].rpartition("\n")[2]
        return line.removesuffix(line.lstrip())

    def _edit(self, rarity: float, node: Node, text: str) -> Edit:
        return Edit(rarity, node.start, (Splice(node.start, node.end, text),))

    def _exchange(self, rarity: float, one: Node, other: Node) -> Edit:
        first = Splice(one.start, one.end, self._source[other.start : other.end])
        second = Splice(other.start, other.end, self._source[one.start : one.end])
        return Edit(rarity, one.start, (first, second))

    def _with(self, outer: Node, inner: Node, phrase: Phrase) -> Phrase:
        """The text of `outer`, with a phrase in the place of a node within it."""
        before, after = self._source[outer.start : inner.start], self._source[inner.end : outer.end]
        return Phrase(before + self._write.in_place_of(inner, phrase) + after)

    # What the names and the nodes are.

    def _is_value(self, node: Node) -> bool:
        """Whether it is an expression whose value is used, other than a function or a module."""
        parent = node.parent
        if node.kind not in _VALUES or not parent or _is_called(node) or _is_target(node):
            return False
        if node.kind == "call" and node.word == "return":
            return False
        if parent.kind == "block":  # In R, the last statement is the result.
            return self._language == "r" and node is parent.children[-1] and bool(parent.parent)
        if parent.kind == "attribute" and node.kind in ("name", "attribute"):
            root = list(node.walk())[-1]
            return root.word in self._variables
        return True

    def _subject(self, call: Node) -> Node | None:
        """What a call works on: the object of a method, or else the first argument."""
        function, *arguments = call.children
        if function.kind == "attribute" and self._is_value(function.children[0]):
            return function.children[0]
        return arguments[0] if arguments and arguments[0].kind != "keyword" else None

    def _in_reach(self, node: Node) -> list[str]:
        """The variables that may have a value where a node stands."""
        if node in self._reach:
            return self._reach[node]
        around = list(node.ancestors())
        loops = [outer for outer in around if outer.kind in (*_LOOPS, "other")]
        statement = next((outer for outer in [node, *around] if outer.kind == "assign"), node)
        end = max([statement.start, *(loop.end for loop in loops)])
        names: dict[str, None] = {}
        for setting in self._set:
            is_shared = self._homes[setting] in around or setting.word.startswith("self.")
            if is_shared and setting.word in self._variables and setting.start < end:
                names[setting.word] = None
        shared = (each.word for each in self._read if each.word not in self._variables)
        return self._reach.setdefault(node, [*names, *dict.fromkeys(shared)])

    def _made_from(self, name: str) -> set[str]:
        """The variables that are worked out from this one, or that it is worked out from."""
        related = set()
        for setting in self._set:
            if setting.parent and setting.parent.kind == "assign":
                used = {each.word for each in setting.parent.children[1].walk()}
                if setting.word == name:
                    related |= used
                elif name in used:
                    related.add(setting.word)
        return related

    def _reading(self, name: str, rarity: float) -> float:
        return rarity - _UNREAD if name in self._unread else rarity

    def _is_only_setting(self, statement: Node) -> bool:
        if statement.kind != "assign" or not _is_set(statement.children[0]):
            return False
        return sum(each.word == statement.children[0].word for each in self._set) == 1


_NOTHING = {"python": "pass", "r": "NULL"}
_CONTINUE = {"python": "continue", "r": "next"}
_SUBSCRIPTS = {
    "python": ["1:", ":-1", "::-1", "0", "-1", ":, None"],
    "r": ["-1", "1", "-1, ", "1, "],
}


def _computing(node: Node) -> Iterator[Node]:
    """All nodes but those that only show something, or check the arguments."""
    if node.kind == "if" and len(node.children) == 2:
        first = next((n for n in node.children[1].walk() if n.kind != "block"), node)
        if first.word in ("raise", "stop"):
            return
    if node.kind == "call" and (node.word in SHOWING or node.word.startswith("require")):
        return
    yield node
    for child in node.children:
        yield from _computing(child)


def _function_around(node: Node) -> Node | None:
    return next((outer for outer in node.ancestors() if outer.kind == "function"), None)


def _chained(node: Node) -> Iterator[Node]:
    """The operations that are operands of this one, at any remove."""
    for child in node.children:
        if child.kind == "binary" and child.word in _ARITHMETIC:
            yield child
            yield from _chained(child)


def _is_called(node: Node) -> bool:
    return bool(node.parent and node.parent.kind == "call" and node is node.parent.children[0])


def _is_target(node: Node) -> bool:
    """Whether it is assigned to, or is the array of which an element is."""
    parent = node.parent
    if not parent:
        return False
    if parent.kind in ("assign", "for", "each"):
        return node is parent.children[0]
    is_part = parent.word == "tuple" or (parent.kind == "index" and node is parent.children[0])
    return is_part and _is_target(parent)


def _is_set(node: Node) -> bool:
    is_whole = node.parent is not None and node.parent.kind != "index"
    return node.kind == "name" and is_whole and _is_target(node)


def _is_condition(node: Node) -> bool:
    return node.kind in ("binary", "unary") and node.word not in _ARITHMETIC


def _is_whole(node: Node) -> bool:
    """Whether it is all of a value that is stored, returned, passed or compared."""
    parent = node.parent
    if not parent or parent.kind in ("attribute", "index", "slice", "unary"):
        return False
    return parent.kind != "binary" or parent.word in COMPARISONS


def _is_count(node: Node) -> bool:
    """Whether it is an index, or a bound of a range, or a term of one."""
    parent = node.parent
    if not parent or node.word == ":" or node.word in ("range", "seq_len", "seq_along"):
        return False
    if parent.kind == "binary" and parent.word in "+-":
        return _is_count(parent)
    is_subscript = parent.kind == "index" and node is not parent.children[0]
    return is_subscript or parent.kind == "slice" or parent.word in (":", *_COUNTING)


def _is_divisor(node: Node) -> bool:
    return bool(node.parent and node.parent.word == "/" and node is node.parent.children[1])


def _is_parameter_of_draw(node: Node) -> bool:
    call = node.parent.parent if node.parent and node.parent.kind == "keyword" else node.parent
    return bool(call and call.kind == "call" and call.word in DRAWS)


def _counters(node: Node) -> list[str]:
    """The variables of the loops around a node."""
    loops = [outer for outer in node.ancestors() if outer.kind == "for"]
    names = [each.word for loop in loops for each in loop.children[0].walk() if each.kind == "name"]
    return [name for name in names if name != "_"]


def _are_alike(one: str, other: str) -> bool:
    """Whether two names differ as `beta1` and `beta2` do, or as `x` and `x_new`."""
    is_part = one.startswith(other) or other.startswith(one)
    return is_part or one[:-1] == other[:-1] or one[:3] == other[:3] or one[1:] == other[1:]


def _have_common_name(one: Node, other: Node) -> bool:
    names = {node.word for node in one.walk() if node.kind == "name" and not _is_called(node)}
    return any(node.kind == "name" and node.word in names - {"np"} for node in other.walk())
