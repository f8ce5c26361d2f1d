"""What part each node and each name plays in a statement, which says what slips it invites."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile

from fairdraw.judge.edits.lookalikes import DRAWS, PLOTTERS, SHOWING
from fairdraw.judge.edits.phrases import COMPARISONS, Phrases
from fairdraw.submissions.program import Language
from fairdraw.submissions.syntax import Node

ARITHMETIC = "+", "-", "*", "/", "^", "@", "//", "%", ":"
VALUES = "name", "number", "binary", "unary", "call", "index", "attribute"
LOOPS = "for", "while"
_COUNTING = "range", "arange", "seq_len", "seq", "integers", "randint", "sample.int", "rep"
_SIZES = "n", "N", "d", "size"
_MEASURES = {"len", "length", "nrow", "ncol"}
#: How much less rare an edit is that reads a variable which nothing else reads.
_UNREAD = 2.5


class Roles:
    """The parts that the nodes and names of one top-level statement play."""

    def __init__(
        self,
        source: str,
        tree: Node,
        language: Language,
        functions: Collection[str] = (),
        is_for_blame: bool = False,
    ) -> None:
        """`functions` are the names of the author's other functions.

        It `is_for_blame` if edits are to find a slip, and not to make one.
        """
        self._is_for_blame = is_for_blame
        self.source, self.language, self.functions = source, language, functions
        self.write = Phrases(source, language)
        self.nodes = list(_computing(tree))
        self.computing = set(self.nodes)
        self.called = {n.word for n in self.nodes if n.kind == "name" and is_called(n)}
        self.settings = [n for n in tree.walk() if n.kind == "parameter" or is_set(n)]
        self.variables = {node.word for node in self.settings} - self.called - {"rng", "self", "_"}
        self.values = [node for node in self.nodes if self.is_value(node)]
        self._homes = {node: _function_around(node) for node in self.settings}
        self._reach: dict[Node, list[str]] = {}
        self.read = [node for node in self.values if node.kind == "name"]
        counting = {n.word for n in self.settings if n.parent and n.parent.kind in ("for", "each")}
        self.unread = self.variables - {node.word for node in self.read} - counting
        #: For each variable: the names in its values, and the functions whose results it holds.
        self._inputs: dict[str, set[str]] = defaultdict(set)
        self._makers: dict[str, set[str]] = defaultdict(set)
        for setting in self.settings:
            if setting.parent and setting.parent.kind == "assign":
                value = setting.parent.children[1]
                self._inputs[setting.word].update(names_in(value))
                if value.kind == "call":
                    self._makers[setting.word].add(value.word)

    def is_value(self, node: Node) -> bool:
        """Whether it is an expression whose value is used, other than a function or a module."""
        parent = node.parent
        if node.kind not in VALUES or not parent or is_called(node) or is_target(node):
            return False
        if node.kind == "call" and node.word == "return":
            return False
        if parent.kind == "block":  # In R, the last statement is the result.
            return self.language == "r" and node is parent.children[-1] and bool(parent.parent)
        if parent.kind == "attribute" and node.kind in ("name", "attribute"):
            root = list(node.walk())[-1]
            return root.word in self.variables
        return True

    def subject(self, call: Node) -> Node | None:
        """What a call works on: the object of a method, or else the first argument."""
        function, *arguments = call.children
        if function.kind == "attribute" and self.is_value(function.children[0]):
            return function.children[0]
        return arguments[0] if arguments and arguments[0].kind != "keyword" else None

    def in_reach(self, node: Node) -> list[str]:
        """The variables that may have a value where a node stands."""
        if node in self._reach:
            return self._reach[node]
        around = list(node.ancestors())
        loops = [outer for outer in around if outer.kind in (*LOOPS, "other")]
        own = takewhile(lambda outer: outer.kind != "function", [node, *around])
        statement = next((outer for outer in own if outer.kind == "assign"), node)
        end = max([statement.start, *(loop.end for loop in loops)])
        names: dict[str, None] = {}
        for setting in self.settings:
            is_shared = self._homes[setting] in around or setting.word.startswith("self.")
            if is_shared and setting.word in self.variables and setting.start < end:
                names[setting.word] = None
        shared = (each.word for each in self.read if each.word not in self.variables)
        return self._reach.setdefault(node, [*names, *dict.fromkeys(shared)])

    def are_related(self, one: str, other: str) -> bool:
        """Whether one variable is worked out from the other."""
        return other in self._inputs[one] or one in self._inputs[other]

    def are_made_alike(self, one: str, other: str) -> bool:
        """Whether two variables hold results of the same function."""
        return bool(self._makers[one] & self._makers[other])

    def is_size(self, name: str) -> bool:
        return name in _SIZES or bool(self._makers[name] & _MEASURES)

    def is_passed_on(self, node: Node) -> bool:
        """Whether it is the one use of a variable's value, or is handed to a helper.

        A slip there can as well be undone where the value is made or taken, which is likelier.
        """
        if node.kind != "name" or not self._is_for_blame:
            return False
        if node.parent and node.parent.kind == "call" and node.parent.word in self.functions:
            return True
        mentions = [each for each in self.nodes if each.word == node.word]
        before = max((n for n in mentions if n.start < node.start), key=_start, default=None)
        after = min((n for n in mentions if n.start > node.start), key=_start, default=None)
        return bool(before and is_set(before) and (after is None or is_set(after)))

    def held_by(self, node: Node) -> Node | None:
        """The expression that was last assigned to a variable, before this use of it."""
        assignments = (each.parent for each in self.settings if each.word == node.word)
        earlier = [a for a in assignments if a and a.kind == "assign" and a.end <= node.start]
        if node.kind != "name" or not earlier or earlier[-1].word:
            return None
        target, value = earlier[-1].children
        return value if target.kind == "name" else None

    def rarity_of_reading(self, name: str, rarity: float) -> float:
        """The rarity of an edit that reads a variable: less if nothing else does."""
        return rarity - _UNREAD if name in self.unread else rarity

    def is_only_assignment(self, statement: Node) -> bool:
        """Whether a statement is the only one that gives its variable a value."""
        if statement.kind != "assign" or not is_set(statement.children[0]):
            return False
        return sum(each.word == statement.children[0].word for each in self.settings) == 1


def _computing(node: Node) -> Iterator[Node]:
    """All nodes but those that only show something, or check the arguments."""
    if node.kind == "if" and len(node.children) == 2:
        first = next((n for n in node.children[1].walk() if n.kind != "block"), node)
        if first.word in ("raise", "stop"):
            return
    if node.kind == "call" and (is_showing(node) or node.word.startswith("require")):
        return
    yield node
    for child in node.children:
        yield from _computing(child)


def is_showing(call: Node) -> bool:
    """Whether a call prints or plots."""
    owner = list(call.children[0].walk())[-1].word if call.children[0].kind == "attribute" else ""
    return call.word in SHOWING or owner in PLOTTERS


def _start(node: Node) -> int:
    return node.start


def _function_around(node: Node) -> Node | None:
    return next((outer for outer in node.ancestors() if outer.kind == "function"), None)


def is_called(node: Node) -> bool:
    return bool(node.parent and node.parent.kind == "call" and node is node.parent.children[0])


def is_target(node: Node) -> bool:
    """Whether it is assigned to, or is the array of which an element is."""
    parent = node.parent
    if not parent:
        return False
    if parent.kind in ("assign", "for", "each"):
        return node is parent.children[0]
    is_part = parent.word == "tuple" or (parent.kind == "index" and node is parent.children[0])
    return is_part and is_target(parent)


def is_set(node: Node) -> bool:
    is_whole = node.parent is not None and node.parent.kind != "index"
    return node.kind == "name" and is_whole and is_target(node)


def is_condition(node: Node) -> bool:
    return node.kind in ("binary", "unary") and node.word not in ARITHMETIC


def is_whole(node: Node) -> bool:
    """Whether it is all of a value that is stored, returned, passed or compared."""
    parent = node.parent
    if not parent or parent.kind in ("attribute", "index", "slice", "unary"):
        return False
    return parent.kind != "binary" or parent.word in COMPARISONS


def is_count(node: Node) -> bool:
    """Whether it is an index, or a bound of a range, or a term of one."""
    parent = node.parent
    if not parent or node.word == ":" or node.word in ("range", "seq_len", "seq_along"):
        return False
    if parent.kind == "binary" and parent.word in "+-":
        return is_count(parent)
    is_subscript = parent.kind == "index" and node is not parent.children[0]
    return is_subscript or parent.kind == "slice" or parent.word in (":", *_COUNTING)


def is_divisor(node: Node) -> bool:
    return bool(node.parent and node.parent.word == "/" and node is node.parent.children[1])


def is_parameter_of_draw(node: Node) -> bool:
    call = node.parent.parent if node.parent and node.parent.kind == "keyword" else node.parent
    return bool(call and call.kind == "call" and call.word in DRAWS)


def counters(node: Node) -> list[str]:
    """The variables of the loops around a node."""
    loops = [outer for outer in node.ancestors() if outer.kind == "for"]
    names = [each.word for loop in loops for each in loop.children[0].walk() if each.kind == "name"]
    return [name for name in names if name != "_"]


def are_alike(one: str, other: str) -> bool:
    """Whether two names differ as `beta1` and `beta2` do, or as `x` and `x_new`."""
    is_part = one.startswith(other) or other.startswith(one)
    return is_part or one[:-1] == other[:-1] or one[:3] == other[:3] or one[1:] == other[1:]


def have_common_name(one: Node, other: Node) -> bool:
    return bool({*names_in(one)} & {*names_in(other)} - {"np"})


def names_in(node: Node) -> list[str]:
    """The names that a node reads or sets, each once."""
    names = (each.word for each in node.walk() if each.kind == "name" and not is_called(each))
    return list(dict.fromkeys(names))
