"""Works out a statement's `Usage`, by walking its syntax in the order that it runs."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from fairdraw.submissions.usage import Usage, callee, imports_of, root

#: Methods that change their object, even when their result is used.
CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "fit", "insert"),
    *("pop", "popitem", "popleft", "register", "remove", "reverse", "setdefault", "sort", "update"),
}
#: Methods that only show their object, even when they are called for their effect.
_SHOWING_METHODS = {"describe", "head", "hist", "info", "plot", "savefig", "show", "summary"}
#: Library functions that change their first argument.
_CHANGING_FUNCTIONS = {
    *("at", "copyto", "fill_diagonal", "heapify", "heappop", "heappush", "insort", "place"),
    *("put", "put_along_axis", "putmask", "setattr", "shuffle"),
}
_WRITERS = {"dump", "save", "savetxt", "savez", "to_csv", "write", "write_text", "writerows"}
_FILE_NAME = re.compile(r"[^\n]{1,200}\.[A-Za-z]\w{0,7}")

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Scope:
    """Walks one scope in the order that it runs. What its functions do goes into `later`."""

    def __init__(self, body: Iterable[ast.AST]) -> None:
        self.now = Usage()
        self.later = Usage()
        #: Bound on every way through, in order of binding.
        self.certain: dict[str, None] = {}
        #: Bound afresh in each pass of a loop.
        self.scratch: set[str] = set()
        self._globals: set[str] = set()
        self._writes = False
        self._visit(*body)
        changed = self.now.changes | self.now.touches
        self.now.changes |= {whole for part, whole in self.now.aliases if part in changed}
        if self._writes:
            self.now.changes |= {name for name in self.now.reads if name.startswith("/")}

    def _visit(self, *nodes: ast.AST | None) -> None:
        # Not recursive, since a long sum is a deep tree.
        pending = [node for node in reversed(nodes) if node]
        while pending:
            pending.extend(reversed([node for node in self._step(pending.pop()) if node]))

    def _step(self, node: ast.AST) -> Iterable[ast.AST | None]:
        """Record a node, and return those of its children that are still to be visited."""
        match node:
            case ast.Constant(value=value):
                if isinstance(value, str) and _FILE_NAME.fullmatch(value):
                    self.now.reads.add("/" + re.split(r"[/\\]", value)[-1])
            case ast.Name(id=name, ctx=ast.Store()):
                self._bind(name)
            case ast.Name() | ast.Attribute(ctx=ast.Load()):
                return self._path(node)
            case ast.Call():
                self._call(node)
                return ast.iter_child_nodes(node)
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                self._change(node)
                return ast.iter_child_nodes(node)
            case ast.NamedExpr():
                return node.value, node.target
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(node)
            case ast.stmt():
                return self._statement(node)
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                self._bind(node.name)
                return ast.iter_child_nodes(node)
            case _:
                return ast.iter_child_nodes(node)
        return ()

    def _statement(self, node: ast.stmt) -> Iterable[ast.AST | None]:
        match node:
            case ast.Assign():
                self._alias(node.targets, [node.value])
                return node.value, *node.targets
            case ast.AnnAssign():
                return node.annotation, node.value, node.target if node.value else None
            case ast.AugAssign(target=ast.Name(id=name)):
                self._read(name)
                self.now.changes.add(name)
                self.now.binds.add(name)
                return (node.value,)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method) as function)):
                if method not in _SHOWING_METHODS and (owner := root(function)):
                    self.now.touches.add(owner)
                return (node.value,)
            case ast.Import() | ast.ImportFrom():
                for found in imports_of(node):
                    self.now.imports.add(found)
                    self._bind(found.name)
            case ast.Global():
                self._globals.update(node.names)
            case ast.ClassDef():
                self._class(node)
            case ast.For() | ast.AsyncFor():
                self._alias([node.target], [node.iter, *getattr(node.iter, "args", ())])
                self._visit(node.iter)
                self._loop([node.target, *node.body], node.orelse)
            case ast.While():
                self._visit(node.test)
                self._loop(node.body, node.orelse)
            case ast.If():
                self._visit(node.test)
                self._branches(node.body, node.orelse)
            case ast.Try() | ast.TryStar():
                self._branches([*node.body, *node.orelse], *([h] for h in node.handlers))
                return node.finalbody
            case ast.Match():
                self._visit(node.subject)
                self._branches([], *([case] for case in node.cases))
            case _:
                return ast.iter_child_nodes(node)
        return ()

    def _read(self, name: str) -> None:
        if name not in self.certain:
            self.now.reads.add(name)

    def _bind(self, name: str) -> None:
        self.now.binds.add(name)
        self.certain[name] = None

    def _change(self, node: ast.AST) -> None:
        # `table.setdefault(k, {})[j] = 1` and `getcontext().prec = 50` reach through a call.
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
            node = node.func if isinstance(node, ast.Call) else node.value
        if isinstance(node, ast.Name):
            self.now.changes.add(node.id)

    def _alias(self, targets: list[ast.expr], values: list[ast.expr]) -> None:
        wholes = [name for value in values[:8] if (name := root(value))]
        parts = [
            name
            for target in targets
            if wholes and isinstance(target, ast.Name | ast.Tuple)
            for name in _names(target)
        ]
        self.now.aliases.update((part, whole) for part in parts for whole in wholes)

    def _path(self, node: ast.AST) -> Iterable[ast.AST]:
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return (node,)
        self._read(node.id)
        self.now.paths.add((node.id, *reversed(attributes)))
        return ()

    def _call(self, node: ast.Call) -> None:
        word = callee(node)
        self._writes |= word in _WRITERS
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if isinstance(node.func, ast.Attribute) and (in_place or word in CHANGING_METHODS):
            self.now.touches.update(filter(None, [root(node.func)]))
        changed = [keyword.value for keyword in node.keywords if keyword.arg == "out"]
        for argument in changed + (node.args[:1] if word in _CHANGING_FUNCTIONS else []):
            self._change(argument)
        if name := root(node.func):
            self.now.calls.add(name)
            handed = map(root, [*node.args, *(keyword.value for keyword in node.keywords)])
            self.now.arguments.update((name, argument) for argument in handed if argument)

    @contextmanager
    def _maybe(self) -> Iterator[set[str]]:
        """Code that may not run. The set receives what it would have bound for certain."""
        bound: set[str] = set()
        before = len(self.certain)
        yield bound
        while len(self.certain) > before:
            bound.add(self.certain.popitem()[0])

    def _branches(self, *branches: Iterable[ast.AST]) -> None:
        outcomes = []
        for branch in branches:
            with self._maybe() as bound:
                self._visit(*branch)
            outcomes.append(bound)
        self.certain.update(dict.fromkeys(set.intersection(*outcomes)))

    def _loop(self, body: Iterable[ast.AST], orelse: list[ast.stmt]) -> None:
        with self._maybe() as bound:
            self._visit(*body)
        self.scratch |= bound
        self._branches(orelse, [])

    def _decorate(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self._visit(*(ast.Call(decorator, [], []) for decorator in node.decorator_list))
        self._bind(node.name)

    def _function(self, node: _Function) -> None:
        signature = node.args
        every = (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
        parameters = [p for p in (*every, signature.vararg, signature.kwarg) if p]
        self._visit(*signature.defaults, *signature.kw_defaults)
        if not isinstance(node, ast.Lambda):
            if node.decorator_list:  # Only a decorator, such as `singledispatch`, evaluates them.
                self._visit(*(parameter.annotation for parameter in parameters), node.returns)
            self._decorate(node)
        inner = Scope([node.body] if isinstance(node, ast.Lambda) else node.body)
        names = {parameter.arg for parameter in parameters}
        inner.now.changes |= inner.now.binds & inner._globals
        # Drawing from a generator is no change that anything depends on.
        changed = inner.now.changes | (inner.now.touches - {"rng", "ax"})
        inner.now.changes_argument = bool(changed & (names - {"self"}))
        for usage in (inner.now, inner.later):
            self.later.absorb(usage, (names | inner.now.binds) - inner._globals)

    def _class(self, node: ast.ClassDef) -> None:
        self._visit(*node.bases, *node.keywords)
        self._inner(Scope(node.body), set())
        self._decorate(node)

    def _comprehension(self, node: _Comprehension) -> None:
        steps = [part for loop in node.generators for part in (loop.iter, loop.target, *loop.ifs)]
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        self._visit(steps[0])
        inner = Scope([*steps[1:], *results])
        targets = {name for loop in node.generators for name in _names(loop.target)}
        self._inner(inner, targets)
        self.now.binds |= inner.now.binds - targets

    def _inner(self, inner: "Scope", hidden: set[str]) -> None:
        inner.now.reads = {name for name in inner.now.reads if name not in self.certain}
        self.now.absorb(inner.now, hidden)
        self.later.absorb(inner.later, hidden)


def _names(node: ast.AST) -> list[str]:
    return [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]
