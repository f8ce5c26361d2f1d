"""The edits that put another expression in the place of one."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, permutations, product, takewhile

from fairdraw.judge.edits.lookalikes import DRAWS, OTHER_OPERATORS
from fairdraw.judge.edits.phrases import COMPARISONS, Phrase
from fairdraw.judge.edits.roles import (
    ARITHMETIC,
    Roles,
    are_alike,
    counters,
    is_condition,
    is_count,
    is_divisor,
    is_parameter_of_draw,
    is_whole,
)
from fairdraw.judge.edits.splices import Edit, Splice
from fairdraw.submissions.syntax import Node

_SUBSCRIPTS = {
    "python": ["1:", ":-1", "::-1", "0", "-1", ":, None"],
    "r": ["-1", "1", "-1, ", "1, "],
}

#: Replacements for a node, each with its rarity.
Choices = Iterator[tuple[float, Phrase]]


class Expressions:
    def __init__(self, code: Roles) -> None:
        self._code, self._write = code, code.write

    def common(self) -> list[Edit]:
        usual = self._replacing({node: self._usual(node) for node in self._code.values})
        return [*usual, *self._of_conventions(), *self._of_one_term()]

    def rare(self, values: list[Node]) -> list[Edit]:
        return self._replacing({node: self._additions(node) for node in values})

    def _of_conventions(self) -> Iterator[Edit]:
        """One parameter of a law misread wherever it is given, as a variance for an sd is."""
        write, alike = self._write, defaultdict(list)
        for call in self._code.values:
            if call.kind == "call" and call.word in DRAWS:
                law = call.word[1:] if self._code.language == "r" else call.word
                for place, argument in enumerate(call.children[1:]):
                    is_named = argument.kind == "keyword"
                    alike[law, place].append(argument.children[0] if is_named else argument)
        readings: list[Callable[[Phrase], Phrase]] = [
            partial(write.call, "sqrt"),
            partial(write.call, "log"),
            partial(write.binary, Phrase("1"), "/"),
            lambda own: write.binary(own, "^", Phrase("2")),
        ]
        for nodes, reading in product(alike.values(), readings):
            if len(nodes) > 1:
                splices = (Splice(n.start, n.end, reading(write.of(n)).text) for n in nodes)
                yield Edit(3, nodes[0].start, tuple(splices))

    def _of_one_term(self) -> Iterator[Edit]:
        """The factors of a sum put on just one of its terms. The sum may be in a variable."""
        write = self._write
        for factor in self._code.values:
            whole = list(takewhile(_is_product, factor.ancestors()))
            total = self._code.held_by(factor) or factor
            is_sum = total.kind == "binary" and total.word in ("+", "-")
            if not whole or is_divisor(factor) or not is_sum:
                continue
            for term in total.children:
                outer = whole[-1]
                text = self._with(outer, factor, write.of(term)).text
                scaled = write.in_place_of(term, Phrase(text, write.of(outer).level))
                if total is factor:
                    before = self._code.source[total.start : term.start]
                    after = self._code.source[term.end : total.end]
                    moved = write.in_place_of(outer, Phrase(before + scaled + after, 0))
                    yield Edit(4, outer.start, (Splice(outer.start, outer.end, moved),))
                else:
                    bare = Splice(outer.start, outer.end, factor.word)
                    yield Edit(4, outer.start, (Splice(term.start, term.end, scaled), bare))

    def _replacing(self, choices: dict[Node, Choices]) -> list[Edit]:
        """An edit for each choice, and one for each that suits an expression wherever it stands."""
        edits = []
        repeated: dict[tuple[str, str, str], list[Edit]] = defaultdict(list)
        for node, own in choices.items():
            before = self._write.of(node).text
            for rarity, phrase in own:
                splice = Splice(node.start, node.end, self._write.in_place_of(node, phrase))
                edits.append(Edit(rarity, self._changed_at(splice), (splice,)))
                repeated[before, phrase.text, ""].append(edits[-1])
                if node.parent and node.parent.word:  # Or only wherever it plays the same part.
                    repeated[before, phrase.text, node.parent.word].append(edits[-1])
        for (before, _, _), alike in repeated.items():
            if len(alike) > 1:
                rarity = min(edit.rarity for edit in alike) + (2 if len(before) < 4 else 1.5)
                edits.append(Edit(rarity, alike[0].at, tuple(e.splices[0] for e in alike)))
        return edits

    def _changed_at(self, splice: Splice) -> int:
        """Where the new text parts from the old, spaces and brackets apart."""
        old = self._code.source[splice.start : splice.end]
        if "\n" not in old:
            return splice.start
        new = (letter for letter in splice.text if letter not in "() \t\n")
        for place, letter in enumerate(old):
            if letter not in "() \t\n" and letter != next(new, ""):
                return splice.start + place
        return splice.end - 1

    def _usual(self, node: Node) -> Choices:
        """The common replacements for a value."""
        if node.kind == "number":
            yield from self._other_numbers(node)
            return
        if node.kind == "name":
            yield from self._other_names(node)
            yield from self._scaled_as_elsewhere(node)
        elif node.kind == "binary":
            yield from self._other_operations(node)
            yield from self._regrouped(node)
        elif node.kind == "unary":
            yield 2, self._write.of(node.children[0])
        else:
            yield from self._unwrapped(node)
        if node.kind in ("index", "attribute"):  # The old value, where the new one has a name.
            for name in self._code.in_reach(node):
                is_alike = are_alike(name, node.children[0].word) or name == node.word
                yield 3.8 if is_alike else 5.2, Phrase(name)
        if not is_condition(node):
            yield from self._with_unread(node)
        if is_whole(node):
            yield from self._with_corrections(node)
        if is_whole(node) and node.kind in ("binary", "unary") and not is_condition(node):
            yield from self._with_factor(node)
        if is_condition(node):
            yield 3.5, self._write.opposite(self._write.of(node))
        else:
            later = 1.5 if self._code.is_passed_on(node) else 0
            for rarity, phrase in self._wrapped(node):
                yield rarity + later, phrase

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
        if self._code.language == "python" and node.word.isdigit() and not is_count(node):
            yield 5, Phrase(f"{node.word}.0")
        for name in self._code.in_reach(node):
            is_counter = is_count(node) and name in counters(node)
            yield 3.5 if is_counter else self._code.rarity_of_reading(name, 5.5), Phrase(name)
            if value == 1 and is_parameter_of_draw(node):  # One draw, where many are needed.
                yield 4, Phrase(name)
                yield 4, self._write.sizes(Phrase(name))[0]
            if is_counter:
                yield 4, self._write.binary(Phrase(name), "-", Phrase("1"))

    def _other_names(self, node: Node) -> Choices:
        names = self._code.in_reach(node)
        more = math.log(max(len(names), 5) / 5)  # Among many, each is less likely to be the one.
        for name in names:
            if name != node.word:
                is_alike = are_alike(name, node.word) or self._code.are_related(name, node.word)
                rarity = 3 + more / 2 if is_alike else 4 + more
                yield self._code.rarity_of_reading(name, rarity), Phrase(name)
        for part in self._code.values:
            if part.kind == "attribute" and part.children[0].word in self._code.in_reach(node):
                whole = self._write.of(part).text.removesuffix(part.word)
                yield 3.5 if self._code.language == "r" else 6, Phrase(whole + node.word)
        if not (node.parent and node.parent.kind == "attribute"):
            yield 5, Phrase("1")
        if is_whole(node):  # It may be a position, where the value there was meant.
            for array in sorted(self._code.unread):
                yield 4, self._write.index(Phrase(array), node.word)
        for counter in counters(node):
            yield 5, self._write.index(Phrase(node.word), counter)

    def _scaled_as_elsewhere(self, node: Node) -> Choices:
        """A term of a sum, with the factor that the author gives the same variable elsewhere."""
        if not (node.parent and node.parent.word in ("+", "-")) or is_count(node):
            return
        for other in filter(_is_product, self._code.values):
            is_short = not any(side.children for side in other.children)
            if is_short and node.word in (side.word for side in other.children):
                yield 4.5, self._write.of(other)

    def _other_operations(self, node: Node) -> Choices:
        left, right = map(self._write.of, node.children)
        operands = list(node.children)
        if node.word in ("+", "-"):  # A term has the sign of each of its factors.
            for term in filter(_is_product, node.children):
                operands += term.children
        later = 1 if any(map(self._code.is_passed_on, operands)) else 0
        for operator, rarity in OTHER_OPERATORS.get(node.word, {}).items():
            yield rarity + later, self._write.binary(left, operator, right)
        yield from self._on_another_scale(node.word, left, right)
        if node.word in ("+", "-") and node.children[0].kind in ("call", "name"):
            yield 3 + later, self._write.binary(self._write.negative(left), node.word, right)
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

    def _on_another_scale(self, operator: str, left: Phrase, right: Phrase) -> Choices:
        """A ratio of densities and a difference of their logs; a sum of sds and of variances."""
        write = self._write
        if operator == "/":
            yield 4.2, write.call("exp", write.binary(left, "-", right))
        elif operator == "-":
            yield 4.5, write.binary(write.call("log", left), "-", write.call("log", right))
        elif operator == "+":
            squares = [write.binary(side, "^", Phrase("2")) for side in (left, right)]
            total = write.binary(squares[0], "+", squares[1])
            yield 5, write.call("sqrt", total)
            yield 5, total

    def _regrouped(self, node: Node) -> Choices:
        """The same operands and operators, with a bracket moved."""
        write, (left, right) = self._write, node.children
        if node.word not in ARITHMETIC:
            return
        is_all_one = left.word + node.word in ("++", "+-", "**", "*/")
        if left.kind == "binary" and left.word in ARITHMETIC and not is_all_one:
            a, b = map(write.of, left.children)
            yield 3, write.binary(a, left.word, write.binary(b, node.word, write.of(right)))
            yield 4.5, write.binary(write.binary(a, node.word, write.of(right)), left.word, b)
        if right.kind == "binary" and right.word in ARITHMETIC:
            b, c = map(write.of, right.children)
            yield 3, write.binary(write.binary(write.of(left), node.word, b), right.word, c)
        if left.kind == "unary" and left.word == "-":
            inner = write.binary(write.of(left.children[0]), node.word, write.of(right))
            yield 3.5, write.negative(inner)
        # Any operator within may have been meant to apply last, as the `:` of `a + 1:n * b`.
        for operation in _chained(node):
            if operation.parent is not node:
                before = self._code.source[node.start : operation.children[0].end]
                after = self._code.source[operation.children[1].start : node.end]
                yield 4, write.binary(Phrase(before, 0), operation.word, Phrase(after, 0))
        for call in node.children:
            if call.kind == "call" and (argument := self._code.subject(call)):
                sides = [write.of(argument if side is call else side) for side in node.children]
                yield 3.8, self._with(call, argument, write.binary(sides[0], node.word, sides[1]))

    def _unwrapped(self, node: Node) -> Choices:
        """What a call, an index or an attribute is applied to, and a call of only a part of it."""
        write = self._write
        if node.kind != "call":
            if self._code.is_value(node.children[0]):
                yield 2.5 if node.word == "T" else 4, write.of(node.children[0])
            return
        subject = self._code.subject(node)
        if not subject or node.word in DRAWS:
            return
        yield 2.7, write.of(subject)
        for argument in node.children[2:3]:
            if argument.kind != "keyword":
                yield 3.5, write.of(argument)
        if subject.kind == "binary" and subject.word in ARITHMETIC:
            left, right = map(write.of, subject.children)
            yield 3.5, write.binary(self._with(node, subject, left), subject.word, right)
            yield 3.5, write.binary(left, subject.word, self._with(node, subject, right))

    def _wrapped(self, node: Node) -> Choices:
        """The value within a function or an operation that may have been forgotten."""
        write, own = self._write, self._write.of(node)
        one, two = Phrase("1"), Phrase("2")
        if is_count(node):
            yield 3, write.binary(own, "+", one)
            yield 3, write.binary(own, "-", one)
            return
        # A slip is likeliest in a whole value, and most of all in a distribution's parameter.
        base = 4.3 if is_whole(node) else 4.9
        if is_parameter_of_draw(node):
            base = 3
        elif node.kind == "call" and node.word in DRAWS:
            base = 5  # A slip further on can often be undone by bending the draw.
        is_returned = node.parent is not None and node.parent.word == "return"
        counts = is_returned or is_divisor(node) or node.word in ("len", "length", "nrow")
        counts = counts or node.word in counters(node)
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
        yield 3.8 if counts else base + 0.6, write.binary(own, "+", one)
        yield 3.8 if counts else base + 0.6, write.binary(own, "-", one)
        if is_parameter_of_draw(node):
            yield 4.8, write.binary(own, "/", write.call("sqrt", two))
        is_matrix = (node.parent and node.parent.word in ("@", "dot")) or node.word.endswith("chol")
        yield 3.5 if is_matrix else base + 1.2, write.call("t", own)
        if is_matrix and node.kind == "name":
            yield 5, write.call("root", own)
        if is_whole(node):
            yield base + 1, write.call("sum", own)
            yield base + 1.5, write.call("mean", own)
            yield base + 1.5, write.call("solve", own)
        if self._code.language == "python" and is_whole(node):
            is_alias = node.kind == "name" and not is_parameter_of_draw(node)
            yield 3 if is_alias else 5.5, write.call("copy", own)
            yield 5.5, write.call("float", own)

    def _additions(self, node: Node) -> Choices:
        """The rare replacements: the value with one more term, factor or function."""
        write, own = self._write, self._write.of(node)
        if is_condition(node):
            return
        base = 6.5 if is_whole(node) or is_divisor(node) else 7.5
        names = self._code.in_reach(node)
        if node.kind == "number":
            for name in names:
                yield from ((6.5, size) for size in write.sizes(Phrase(name)))
                for operator in "*/+-":
                    yield 7, write.binary(own, operator, Phrase(name))
                yield 7.5, write.binary(own, "*", write.sizes(Phrase(name))[0])
            for one, other in permutations(map(Phrase, names[-6:]), 2):
                yield 8, write.binary(one, "/", other)
            return
        for name in names:
            if is_count(node):  # Only a whole number makes sense.
                for operator in "+-*":
                    yield 6.5, write.binary(own, operator, Phrase(name))
                continue
            rarity, other = self._code.rarity_of_reading(name, base), Phrase(name)
            square = write.binary(other, "^", Phrase("2"))
            if self._code.is_size(name):  # To count a term once, and not n times, is common.
                for operator in "*/":
                    yield base - 1.2, write.binary(own, operator, other)
            for operator in "*/+-":
                yield rarity, write.binary(own, operator, other)
            for operator in "*/":
                for size in write.sizes(other):
                    yield rarity + 0.5, write.binary(own, operator, size)
                yield rarity + 1.5, write.binary(own, operator, write.call("sqrt", other))
                yield rarity + 1.5, write.binary(own, operator, square)
            for power in other, square:  # A prior's precision.
                yield rarity + 1.2, write.binary(own, "+", write.binary(Phrase("1"), "/", power))
            yield rarity + 1.5, write.binary(own, "*", write.binary(Phrase("1"), "-", other))
            yield rarity + 1.5, write.binary(own, "-", write.call("mean", other))
            if is_whole(node):
                for operator in "+-":
                    yield rarity + 0.5, write.binary(own, operator, write.call("log", other))
            if node.kind != "name":
                yield rarity, other
            yield rarity + 1.5, write.call("mean", other)
        if is_count(node):
            return
        for operator, function in ("/", "sum"), ("-", "mean"), ("-", "max"):
            yield base + 0.5, write.binary(own, operator, write.call(function, own))
        for function in "cumsum", "sort", "floor", "diag", "diff", "max":
            yield base + 0.5, write.call(function, own)
        for subscript in _SUBSCRIPTS[self._code.language]:
            yield base + 0.5, write.index(own, subscript)
        for other in self._borrowed(node, names):
            yield base + 0.7, other
            for operator in "*/+-":
                yield base + 1, write.binary(own, operator, other)

    def _with_unread(self, node: Node) -> Choices:
        """The value with a term or a factor that is in reach, but is never read."""
        write, unread = self._write, self._code.unread
        if not unread:
            return
        own = write.of(node)
        rarity = 4 if is_whole(node) or is_divisor(node) else 4.8
        for name in self._code.in_reach(node):
            if name in unread:
                for operator in "*/+-":
                    yield rarity, write.binary(own, operator, Phrase(name))
        if is_whole(node):
            for shift, scale in permutations(sorted(unread)[:3], 2):
                scaled = write.binary(Phrase(scale), "*", own)
                yield 3.5, write.binary(Phrase(shift), "+", scaled)

    def _with_factor(self, node: Node) -> Choices:
        """The value with one of the function's parameters as a factor or a divisor."""
        parameters = {each.word for each in self._code.settings if each.kind == "parameter"}
        for name in self._code.in_reach(node):
            if name in parameters:
                for operator in "*/":
                    yield 4.8, self._write.binary(self._write.of(node), operator, Phrase(name))

    def _with_corrections(self, node: Node) -> Choices:
        """The value with a Jacobian, or with the ratio of a proposal's densities."""
        write, own = self._write, self._write.of(node)
        if node.kind != "binary" or node.word not in "+-/":
            return
        names = self._code.in_reach(node)
        # The two states are what one function is applied to.
        given: dict[str, dict[str, None]] = defaultdict(dict)
        for call in self._code.values:
            if call.kind == "call" and len(call.children) == 2 and call.children[1].word in names:
                given[write.of(call.children[0]).text][call.children[1].word] = None
        parameters = {each.word for each in self._code.settings if each.kind == "parameter"}
        functions = sorted(parameters & self._code.unread | {"log"})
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
        for other in self._code.values:
            if other.children and other.end - other.start < 30 and not is_condition(other):
                used = {each.word for each in other.walk() if each.kind == "name"}
                if used & self._code.variables <= {*names} and other is not node:
                    found[self._write.of(other)] = None
        return list(found)[:30]

    def _with(self, outer: Node, inner: Node, phrase: Phrase) -> Phrase:
        """The text of `outer`, with a phrase in the place of a node within it."""
        before = self._code.source[outer.start : inner.start]
        after = self._code.source[inner.end : outer.end]
        return Phrase(before + self._write.in_place_of(inner, phrase) + after)


def _is_product(node: Node) -> bool:
    return node.kind == "binary" and node.word in ("*", "/")


def _chained(node: Node) -> Iterator[Node]:
    """The operations that are operands of this one, at any remove."""
    for child in node.children:
        if child.kind == "binary" and child.word in ARITHMETIC:
            yield child
            yield from _chained(child)
