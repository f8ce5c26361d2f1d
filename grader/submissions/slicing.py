"""From one function outwards to every statement that it needs, across the student's files."""

import ast
import builtins
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from fairdraw.submissions.flow import Flow
from fairdraw.submissions.history import History
from fairdraw.submissions.limits import Budget
from fairdraw.submissions.ordering import in_order
from fairdraw.submissions.packages import TOP_PACKAGE
from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.program import Statement
from fairdraw.submissions.project import Project
from fairdraw.submissions.scripts import Script
from fairdraw.submissions.statements import statement_of
from fairdraw.submissions.usage import Import, callee


@dataclass(eq=False)
class Module:
    """The part of a script that is kept under one module name."""

    script: Script
    flow: Flow
    history: History
    #: Each piece that is kept, with those that must run before it.
    kept: dict[Piece, list[Piece]] = field(default_factory=dict)
    #: Imports of what the script uses but only another file defines.
    borrowed: dict[str, Statement] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)

    def statements(
        self, *, also: Iterable[Piece] = (), without: Container[Piece] = ()
    ) -> list[Statement]:
        kept = {piece: self.kept.get(piece, []) for piece in (*self.kept, *also)}
        pieces = [p for p in in_order(kept, self.script.position) if p not in without]
        statements = [*self.borrowed.values(), *map(statement_of, pieces)]
        if self.script.exports is not None and self.asked:
            # The student's own list would name what was left out.
            names = sorted(self.asked & self.script.exports & self.script.binders.keys())
            place = self.script.binders["__all__"][0].location
            statements.append(Statement.at(place, f"__all__ = {names}"))
        return statements


class Slice:
    """Everything that `function`, as `script` defines it, needs."""

    def __init__(
        self,
        function: str,
        script: Script,
        project: Project,
        flow_of: Callable[[Script], Flow],
        steps: Budget,
        *,
        literal: bool,
    ) -> None:
        self._literal = literal
        self._function = function
        self._project = project
        self._flow_of = flow_of
        self._steps = steps
        self._pending: deque[Callable[[], object]] = deque()
        #: The student's modules by dotted name. A folder without code of its own has None.
        self.modules: dict[str, Module | None] = {}
        self.imports: set[str] = set()
        self.main = self._module(script)
        self._ask(self.main, function)
        while self._pending:
            self._steps.spend(1, script.path)
            self._pending.popleft()()

    def _module(self, script: Script) -> Module:
        flow = self._flow_of(script)
        self._steps.spend(len(script.pieces), script.path)
        history = History(flow, self._function, self._steps, literal=self._literal)
        module = Module(script, flow, history)
        for piece in script.pieces:
            if isinstance(piece.node, ast.Expr) and callee(piece.node.value) == "setrecursionlimit":
                self._keep(module, piece)
        return module

    def _ask(self, module: Module, name: str) -> None:
        """Keep a name for the judge, or for another module that imports it."""
        if name not in module.asked:
            module.asked.add(name)
            self._pending.append(partial(self._resolve, module, name, None))

    def _keep(self, module: Module, piece: Piece) -> None:
        if piece not in module.kept:
            module.kept[piece] = []
            self._pending.append(partial(self._follow, module, piece))

    def _follow(self, module: Module, piece: Piece) -> None:
        if piece.fault:
            return
        for name in sorted(module.flow.effects[piece].reads):
            sources = module.history.on_running(name, piece)
            sources += self._from_elsewhere(module, name, piece, sources)
            module.kept[piece] += [source for source in sources if source is not piece]
            for source in sources:
                self._keep(module, source)
        for name in sorted(piece.scope.later.reads):
            self._resolve(module, name, piece)
        for usage in (piece.scope.now, piece.scope.later):
            for found in sorted(usage.imports, key=str):
                self._import(module.script, found)
            outer = usage.reads | {found.name for found in usage.imports}
            for path in sorted(usage.paths):
                if path[0] in outer:
                    self._attributes(module.script, path)

    def _resolve(self, module: Module, name: str, reader: Piece | None) -> None:
        sources = module.history.after_loading(name, reader)
        for source in sources + self._from_elsewhere(module, name, reader, sources):
            self._keep(module, source)

    def _from_elsewhere(
        self, module: Module, name: str, reader: Piece | None, sources: list[Piece]
    ) -> list[Piece]:
        """The star imports that may give a name. Failing all, it is borrowed from another file."""
        script = module.script
        self._steps.spend(1, script.path)
        if name.startswith("/"):
            return []
        bound = [p for p in sources if name in p.scope.certain and not p.is_placeholder]
        if bound and name == self._function:
            return []
        stars = []
        for star in script.binders.get("*", []):
            self._steps.spend(1 + len(bound), script.path)
            if all(script.position[star] > script.position[piece] for piece in bound):
                # A library's star may replace what another import gave, but hardly one's own work.
                is_open = all(isinstance(piece.node, ast.ImportFrom) for piece in bound)
                if self._may_give(script, star, name, is_open and name != self._function):
                    stars.append(star)
        is_known = name in script.binders or hasattr(builtins, name) or name.startswith("__")
        # A function may create a global, which no top-level statement then binds.
        if reader and not is_known and all(name in piece.scope.now.reads for piece in sources):
            self._borrow(module, name, reader)
        return stars

    def _may_give(self, script: Script, star: Piece, name: str, from_library: bool) -> bool:
        gives = False
        for found in sorted(found for found in star.scope.now.imports if found.member == "*"):
            if not self._project.is_own(found.module, script):
                gives |= from_library
            elif (source := self._project.peek(found.module, script)) and source.offers(name):
                reached = [source, *self._project.stars(source)]
                self._steps.spend(len(reached), script.path)
                if any(name in s.binders or (from_library and "*" in s.binders) for s in reached):
                    self._import(script, Import(found.module, name, name))
                    gives = True
        return gives

    def _borrow(self, module: Module, name: str, reader: Piece) -> None:
        project = self._project
        self._steps.spend(len(project.scripts), module.script.path)
        starred = [script for script in project.stars(module.script) if script.offers(name)]
        if name in module.borrowed or any(name in script.binders for script in starred):
            return
        has_stars = "*" in module.script.binders
        for number, script in enumerate(project.scripts.values()):
            binders = script.binders.get(name, [])
            # With a library's star in play, another file's variable is likely a coincidence.
            if binders and (not has_stars or isinstance(binders[-1].node, ast.FunctionDef)):
                alias = f"{TOP_PACKAGE}_{number}"
                lender = self.modules.get(alias) or self._module(script)
                self.modules[alias] = lender
                self._ask(lender, name)
                source = f"from {alias} import {name}"
                module.borrowed[name] = Statement.at(reader.location, source)
                return
        for star in sorted(module.script.imports.get("*", ())):
            project.find(star.module, module.script)  # Raises if the name may be in a lost file.

    def _import(self, importer: Script, found: Import) -> None:
        has_member = found.member not in (None, "*")
        if not self._project.is_own(found.module, importer):
            self.imports.add(found.module)
            if has_member:
                self.imports.add(f"{found.module}.{found.member}")
            return
        module = self._load(found.module, importer)
        if found.member and has_member:
            if module:
                self._ask(module, found.member)
            self._load(f"{found.module}.{found.member}", importer)

    def _load(self, dotted: str, importer: Script) -> Module | None:
        """Serve one of the student's modules, and the packages above it."""
        parts = dotted.split(".")[:20]
        for name in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
            if name not in self.modules:
                if script := self._project.find(name, importer):
                    self.modules[name] = self._module(script)
                elif self._project.is_folder(name):
                    self.modules[name] = None
        return self.modules.get(dotted)

    def _attributes(self, script: Script, path: tuple[str, ...]) -> None:
        """Keep what `helpers.tables.draw` reaches, or all of a module that is handed on whole."""
        for dotted in list(self._named(script, path[0], set())):
            module = self._load(dotted, script)
            if len(path) == 1 and module:
                for name in sorted(module.script.binders.keys() - {"*"}):
                    self._ask(module, name)
            elif len(path) > 1:
                if module:
                    self._ask(module, path[1])
                    self._pending.append(partial(self._attributes, module.script, path[1:]))
                self._descend(script, dotted, path[1:])

    def _descend(self, script: Script, dotted: str, attributes: tuple[str, ...]) -> None:
        for depth, attribute in enumerate(attributes[:20], 1):
            dotted = f"{dotted}.{attribute}"
            if (module := self._load(dotted, script)) and attributes[depth:]:
                self._ask(module, attributes[depth])

    def _named(self, script: Script, name: str, seen: set[tuple[Script, str]]) -> Iterator[str]:
        """The student's modules that a name may stand for."""
        if (script, name) in seen:
            return
        seen.add((script, name))
        for found in sorted([*script.imports.get(name, ()), *script.imports.get("*", ())], key=str):
            self._steps.spend(1, script.path)
            if not self._project.is_own(found.module, script):
                continue
            if found.member is None:
                yield name if found.module.startswith(f"{name}.") else found.module
                continue
            member = name if found.member == "*" else found.member
            yield f"{found.module}.{member}"
            if source := self._project.peek(found.module, script):
                yield from self._named(source, member, seen)
