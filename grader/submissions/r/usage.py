"""What an expression does with global names, as far as its syntax shows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from fairdraw.submissions.r.names import SOURCING, TAKES_FLAGS
from fairdraw.submissions.r.syntax import Call, Function, Name, Node, Text, callee

ATTACHING = {"library", "require", "p_load"}
#: These evaluate their arguments in an environment of their own.
_ENCLOSING = {"local", "replicate", "with", "within", "test_that", "%do%", "%dopar%"}
_LOOKING_UP = {"get", "get0", "mget", "exists"}
_DECLARING = {"setClass", "setGeneric", "setMethod", "setRefClass", "setValidity"}
#: These bind names that only running them would tell.
_SPILLING = {"attach", "data", "list2env", "load"}
#: Stands for the names that they bind, or that `rm(list = ls())` removes.
ANY_NAME = "any name"

#: How many arguments a call gives, and the names among them.
Shape = tuple[int, frozenset[str]]


@dataclass
class Usage:
    """R looks up a name that is called apart from one that is read: it passes over data."""

    reads: set[str] = field(default_factory=set)
    #: Each name that is called, with the shapes of its calls.
    calls: dict[str, set[Shape]] = field(default_factory=dict)
    #: Those of `T` and `F` that it reads as TRUE and FALSE.
    flags: set[str] = field(default_factory=set)
    #: Called, though a parameter or a local has the name. If that is data, R looks further.
    shadowed: set[str] = field(default_factory=set)
    #: Assigned from afar, by `<<-` or `assign`.
    changes: set[str] = field(default_factory=set)
    #: The value of each string, by its spelling.
    strings: dict[str, str] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    #: The files that are sourced, as they are spelt.
    sources: list[str] = field(default_factory=list)

    def call(self, name: str, shapes: Iterable[Shape] = ()) -> None:
        self.calls.setdefault(name, set()).update(shapes)

    def absorb(self, other: "Usage", hidden: set[str]) -> None:
        """Add what an inner scope does, except to its own `hidden` names."""
        self.reads |= other.reads - hidden
        self.flags |= other.flags - hidden
        self.changes |= other.changes - hidden
        self.shadowed |= other.shadowed | (other.calls.keys() & hidden)
        for name in other.calls.keys() - hidden:
            self.call(name, other.calls[name])
        self.strings |= other.strings
        self.packages |= other.packages
        self.sources += other.sources


class Scope:
    """Walks one scope in the order that it runs. What its functions do goes into `later`."""

    def __init__(self, *body: Node | None, is_top: bool = False) -> None:
        self.now = Usage()
        self.later = Usage()
        #: Each name that is bound, with the last value given to the whole of it.
        self.binds: dict[str, Node | None] = {}
        #: Bound on every way through, in order of binding.
        self.certain: dict[str, None] = {}
        #: Bound afresh in each pass of a loop.
        self.scratch: set[str] = set()
        #: Removed by `rm`.
        self.removes: set[str] = set()
        #: The functions that it defines from afar.
        self._exports: dict[str, Function] = {}
        self._is_top = is_top
        self._visit(*body)

    def _visit(self, *nodes: Node | None) -> None:
        for node in nodes:
            match node:
                case Name(name) if name not in self.certain:
                    self.now.reads.add(name)
                case Text(value, spelling):
                    self.now.strings[spelling] = value
                case Function(parameters, body):
                    inner, defaults = Scope(body), Scope(*parameters.values())
                    self.later.absorb(inner.now, set(parameters))
                    # A default is not evaluated until it is used, and may name the body's locals.
                    for usage in (inner.later, defaults.now, defaults.later):
                        self.later.absorb(usage, {*parameters, *inner.binds})
                case Call():
                    self._call(node)

    def _call(self, call: Call) -> None:
        settings = [*call.named.values(), *(call.arguments if callee(call) in TAKES_FLAGS else [])]
        self.now.flags |= {flag for flag in "TF" if Name(flag) in settings}
        match callee(call), call.arguments:
            case "<-" | "=" | "<<-" as arrow, [target, value]:
                self._visit(value)
                self._assign(target, value, is_far=arrow == "<<-")
            case "$" | "@", [owner, _]:
                self._visit(owner)
            case "::" | ":::", [Name(package) | Text(package), _]:
                self.now.packages.add(package)
            case "if", [test, *branches]:
                self._visit(test)
                outcomes = [self._maybe(branch) for branch in (*branches, None)[:2]]
                self.certain |= dict.fromkeys(set.intersection(*outcomes))
            case "for", [Name(variable), values, body]:
                self._visit(values)
                self._loop(Call(Name("<-"), [Name(variable), Call(Name("["), [])]), body)
            case "while" | "repeat", parts:
                self._loop(*parts)
            case name, _:
                self._apply(name, call)

    def _apply(self, name: str, call: Call) -> None:
        arguments = [*call.arguments, *call.named.values()]
        if not isinstance(call.function, Name):
            self._visit(call.function)
        elif name in self.certain:
            self.now.shadowed.add(name)
        else:
            self.now.call(name, [(len(arguments), frozenset(call.named))])
        if name in _ENCLOSING:
            inner = Scope(*arguments)
            self.now.absorb(inner.now, self.certain.keys() & {*inner.now.reads, *inner.now.calls})
            self.later.absorb(inner.later, set(inner.binds))
            self.binds |= inner._exports if self._is_top else {}
        elif name in ATTACHING and "character.only" not in call.named:
            words = [*call.arguments[: None if name == "p_load" else 1], call.named.get("package")]
            self.now.packages.update(filter(None, map(_word, words)))
        else:
            self._visit(*arguments)
        self._by_name(name, call)

    def _by_name(self, name: str, call: Call) -> None:
        """The calls that reach a variable or a file through a string."""
        first = next(iter([*call.arguments, *call.named.values()]), None)
        if name in SOURCING:
            path = call.named.get("file") or first
            while isinstance(path, Call) and path.arguments:  # As in `file.path(folder, "a.R")`.
                path = path.arguments[-1]
            self.now.sources += [path.value] if isinstance(path, Text) else []
        elif name in ("assign", "delayedAssign"):
            target = Name(first.value if isinstance(first, Text) else ANY_NAME)
            given = dict(zip(("x", "value", "pos"), call.arguments, strict=False)) | call.named
            value, place = given.get("value"), given.get("envir") or given.get("pos")
            if isinstance(place, Name) and place.name != ".GlobalEnv":
                self.now.changes.add(place.name)
            else:
                self._assign(target, value, is_far=bool(place))
        elif name in ("rm", "remove"):
            self.removes.update(filter(None, map(_word, call.arguments)))
            self.removes |= {ANY_NAME} if callee(call.named.get("list")) == "ls" else set()
        elif name in _SPILLING:
            self.now.changes.add(ANY_NAME)
        elif name in _DECLARING and isinstance(first, Text):
            self.now.reads.add(first.value)
            self.binds[first.value] = Function({}, first)
        elif name in _LOOKING_UP and isinstance(first, Text):
            self._visit(Name(first.value))

    def _assign(self, target: Node, value: Node | None, *, is_far: bool) -> None:
        whole = target
        while isinstance(whole, Call) and whole.arguments:  # As in `names(x)[2] <- value`.
            self.now.call(f"{callee(whole)}<-")
            whole = whole.arguments[0]
        if whole is not target:
            self._visit(target)
        if not (name := _word(whole)):
            return
        if is_far and not self._is_top:
            self.now.changes.add(name)
            if whole is target and isinstance(value, Function):
                self._exports[name] = value
        elif whole is not target or name == ANY_NAME:
            # Within a function this changes a copy, or an environment, which is followed apart.
            self.now.changes |= {name} if self._is_top else set()
        else:
            self.binds[name] = value
            self.certain[name] = None

    def _maybe(self, *nodes: Node | None) -> set[str]:
        """Visit code that may not run, and give what it would have bound for certain."""
        before = len(self.certain)
        self._visit(*nodes)
        return {self.certain.popitem()[0] for _ in range(before, len(self.certain))}

    def _loop(self, *nodes: Node) -> None:
        before = len(self.binds)
        self.scratch |= self._maybe(*nodes)
        if not self._is_top:
            # A function that reads what its loop assigned does not mean a global of that name.
            self.certain |= dict.fromkeys(islice(reversed(self.binds), len(self.binds) - before))


def _word(node: Node | None) -> str | None:
    return node.name if isinstance(node, Name) else node.value if isinstance(node, Text) else None
