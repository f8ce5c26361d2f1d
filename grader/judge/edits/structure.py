"""The edits of calls, subscripts, conditions and assignments."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from fairdraw.judge.edits.lookalikes import DRAWS, OPTIONS, OTHER_OPERATORS, WEIGHTS, lookalikes_of
from fairdraw.judge.edits.roles import LOOPS, VALUES, Roles, are_alike, is_whole
from fairdraw.judge.edits.splices import Edit, Splice
from fairdraw.submissions.syntax import Node

_CONTINUE = {"python": "continue", "r": "next"}


class Structure:
    def __init__(self, code: Roles) -> None:
        self._code, self._write = code, code.write

    def common(self) -> list[Edit]:
        return [edit for node in self._code.nodes for edit in self._of_structure(node)]

    def _of_structure(self, node: Node) -> Iterator[Edit]:
        if node.kind == "flag":
            yield self._edit(2, node, self._write.flag(node.word[0] == "F").text)
        elif node.kind == "jump":
            other = "break" if node.word == "continue" else _CONTINUE[self._code.language]
            yield self._edit(2.5, node, other)
        elif node.kind == "call":
            yield from self._of_function(node)
            yield from self._of_arguments(node)
            yield from self._with_argument(node)
        elif node.kind in ("index", "slice"):
            yield from self._of_subscripts(node)
        elif node.kind == "assign":
            yield from self._of_assignment(node)
        elif node.kind == "function":
            yield from self._without_overwriting(node)
        if node.kind == "if":
            yield self._edit(4.5, node.children[0], self._write.flag(True).text)
            yield self._edit(4.5, node.children[0], self._write.flag(False).text)
            has_else = len(node.children) > 2
            if self._code.source.startswith("if", node.start) and not has_else:
                yield Edit(4.5, node.start, (Splice(node.start, node.start + 2, "while"),))
        if node.kind in VALUES and is_whole(node):
            yield from self._with_names_exchanged(node)

    def _of_function(self, call: Node) -> Iterator[Edit]:
        function = call.children[0]
        if not self._code.source.endswith(call.word, 0, function.end):
            return
        name = Splice(function.end - len(call.word), function.end, "")
        others = dict.fromkeys(lookalikes_of(call.word, self._code.language), 3.0)
        own = {node.word for node in self._code.settings} & self._code.called
        own.update(self._code.functions)
        if call.word in own:
            others |= dict.fromkeys(sorted(own - {call.word}), 3.5)
        namesakes = [other.children[0] for other in self._calls_like(call)]
        for other, rarity in others.items():
            yield Edit(rarity, name.start, (name._replace(text=other),))
            if len(namesakes) > 1 and function is namesakes[0]:
                everywhere = (Splice(n.end - len(call.word), n.end, other) for n in namesakes)
                yield Edit(rarity + 2, name.start, tuple(everywhere))
            if function.kind == "name" and self._code.language == "python" and other not in own:
                yield Edit(rarity + 1, name.start, (name._replace(text=f"np.{other}"),))

    def _of_arguments(self, call: Node) -> Iterator[Edit]:
        arguments = call.children[1:]
        values = [each.children[0] if each.kind == "keyword" else each for each in arguments]
        for (i, one), (j, other) in combinations(enumerate(values[:6]), 2):
            yield self._exchange(2 if (i, j) == (0, 1) else 3, one, other)
        for before, argument in pairwise(arguments):
            comma = self._code.source.rfind(",", 0, argument.start)
            if comma >= before.end:
                yield Edit(3.5, argument.start, (Splice(comma, argument.end, ""),))
        given = {argument.word: argument for argument in arguments if argument.kind == "keyword"}
        if self._code.language == "python" and len(arguments) == 1 and arguments[0].word in given:
            yield self._edit(3.5, arguments[0], "")
        for word, argument in given.items():
            for keyword in lookalikes_of(f"{word}=", self._code.language):
                renaming = Splice(argument.start, argument.start + len(word), keyword.rstrip("="))
                yield Edit(2.5, argument.start, (renaming,))
        for other in self._code.values:  # As in a ratio of densities that is upside down.
            is_like = other.kind == "call" and other.word == call.word and other.start >= call.end
            pair = [*values, *other.children[1:]]
            if is_like and [each.kind for each in pair] == ["name", "name"]:
                yield self._exchange(3.5, *pair)

    def _with_argument(self, call: Node) -> Iterator[Edit]:
        """An option or a parameter that is missing, or one draw that stands for many."""
        code, given = self._code, {each.word for each in call.children if each.kind == "keyword"}
        namesakes = self._calls_like(call)
        for option in OPTIONS[code.language].get(call.word, ()):
            if option.partition("=")[0].strip() not in given:
                yield Edit(3, call.end - 1, (_appended(call, option),))
                if len(namesakes) > 1 and call is namesakes[0]:
                    yield Edit(4, call.end - 1, tuple(_appended(n, option) for n in namesakes))
        for axis in (each for each in call.children[1:] if each.word == "axis"):
            for number in "01":
                yield self._edit(3.5, axis, f"axis={number}, keepdims=True")
        options = {}
        for name in code.in_reach(call):
            if call.word in DRAWS:
                options[name] = code.rarity_of_reading(name, 5.5)
            if call.word in DRAWS and code.language == "python" and "size" not in given:
                keyword = "" if call.word in ("rand", "randn") else "size="
                options |= {f"{keyword}{name}": 4.5, f"{keyword}len({name})": 4.5}
            if call.word in WEIGHTS:
                options[f"{WEIGHTS[call.word]}{name}"] = code.rarity_of_reading(name, 4.5)
        for option, rarity in options.items():
            yield Edit(rarity, call.end - 1, (_appended(call, option),))
        if call.word == "range" and len(call.children) == 2:
            end = self._write.of(call.children[1]).text
            yield self._edit(3.3, call, f"range(1, {end})")
            yield self._edit(3.3, call, f"range(1, {end} + 1)")
        if call.word == "ifelse" and len(call.children) == 4:
            test, yes, no = (self._write.of(each).text for each in call.children[1:])
            yield self._edit(2, call, f"(if ({test}) {yes} else {no})")

    def _of_subscripts(self, node: Node) -> Iterator[Edit]:
        if node.kind == "slice":
            text = self._code.source[node.start : node.end]
            first, _, last = text.partition(":")
            for other in f"{first}:", f":{last}", f"{first or 1}:{last}", f"{first}:{last or -1}":
                yield self._edit(3.5, node, other)
            yield self._edit(3.5, node, f"{last}:{first}")
            if text == "1:" or text == ":-1":
                yield self._edit(3, node, "1:" if text == ":-1" else ":-1")
            return
        opening = self._code.source.find("[", node.children[0].end) + 1
        inside = self._code.source[opening : node.end - 1]
        if inside.count(",") == 1 and "[" not in inside:
            first, second = (part.strip() for part in inside.split(","))
            yield Edit(3, opening, (Splice(opening, node.end - 1, f"{second}, {first}"),))
        elif "," not in inside:
            other = f":, {inside}" if self._code.language == "python" else f"{inside}, "
            yield Edit(4.5, opening, (Splice(opening, node.end - 1, other),))

    def _of_assignment(self, node: Node) -> Iterator[Edit]:
        write, (target, value) = self._write, node.children
        if value.kind == "function":
            return
        if node.word:
            yield self._assigning(2.5, node, "")
            yield Edit(3, node.start, (self._not_in_place(node),))
            for operator, rarity in OTHER_OPERATORS.get(node.word, {}).items():
                if operator in "+-*/":
                    yield self._assigning(rarity, node, operator)
        elif any(outer.kind in LOOPS for outer in node.ancestors()):
            for operator, rarity in ("+", 3.5), ("*", 4.5), ("-", 4.5):
                total = write.binary(write.of(target), operator, write.of(value))
                yield self._edit(rarity, value, total.text)
        if target.kind == "name":
            for name in self._code.in_reach(node):
                if name != target.word:
                    yield self._edit(4 if target.word in self._code.unread else 6, target, name)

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
        if self._code.language != "python":
            return
        targets = [node.children[0] for node in assignments]
        for parameter in parameters:
            for target in targets:
                if target.kind == "index" and target.children[0].word == parameter.word:
                    indent = self._code.source[: body.start].rpartition("\n")[2]
                    copying = f"{parameter.word} = np.array({parameter.word})\n{indent}"
                    yield Edit(4, target.start, (Splice(body.start, body.start, copying),))
                    break

    def _with_names_exchanged(self, node: Node) -> Iterator[Edit]:
        """Two variables in each other's places throughout, as in a ratio that is upside down."""
        read = [each for each in node.walk() if each in self._code.read]
        names = list(dict.fromkeys(each.word for each in read))
        if len(names) > 6:
            return
        for pair in combinations(names, 2):
            places = [each for each in read if each.word in pair]
            other = dict(zip(pair, pair[::-1], strict=True))
            splices = tuple(Splice(each.start, each.end, other[each.word]) for each in places)
            yield Edit(3.5 if are_alike(*pair) else 4.5, places[0].start, splices)

    def _calls_like(self, call: Node) -> list[Node]:
        """Every call of the same function, this one too."""
        return [node for node in self._code.nodes if node.kind == "call" and node.word == call.word]

    def _edit(self, rarity: float, node: Node, text: str) -> Edit:
        return Edit(rarity, node.start, (Splice(node.start, node.end, text),))

    def _exchange(self, rarity: float, one: Node, other: Node) -> Edit:
        first = Splice(one.start, one.end, self._code.source[other.start : other.end])
        second = Splice(other.start, other.end, self._code.source[one.start : one.end])
        return Edit(rarity, one.start, (first, second))


def _appended(call: Node, argument: str) -> Splice:
    return Splice(call.end - 1, call.end - 1, f", {argument}" if call.children[1:] else argument)
