"""Reads Python's top-level statements, and the global names that each reads, sets and changes."""

import ast
import builtins
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fairdraw.submissions import ipython
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.parsing import MAIN_GUARD, compiled, parse
from fairdraw.submissions.statements import Argument, Fault, Kind, OwnCall, Statement, fault_at

BUILTINS = frozenset(dir(builtins))

_APPENDING = {"append", "extend"}
#: Methods that change their object even where their result is used.
_CHANGING = {*_APPENDING, "add", "fit", "insert", "pop", "remove", "setdefault", "update"}
#: No setting of these libraries changes a number, and most of their calls draw something.
_PLOTTING = {"matplotlib", "pylab", "seaborn"}
#: Whatever was drawn from a generator before, it is as good as new.
_GENERATOR = re.compile(r"\b(default_rng|RandomState|Random)\(")
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda


def statements_of(cells: Iterable[Cell]) -> Iterator[Statement]:
    """The statements of cells that hold Python or IPython."""
    for cell in cells:
        if python := ipython.python_cell(cell):
            found = _with_stray_returns(list(_cell_statements(python)))
            is_prose = cell.dormant and any(statement.fault for statement in found)
            if not is_prose:
                yield from found


def mark_settings(statements: list[Statement]) -> None:
    """Take a call such as `torch.set_default_dtype(torch.float64)` for a change to its library.

    Such a statement reads nothing but imports, and constants that are made from those alone. Any
    other call of a library's function is taken to leave the library as it was.
    """
    library = {
        name: module.lstrip(".").partition(".")[0]
        for statement in statements
        if statement.kind == "import"
        for name in statement.sets
        for module in statement.loads
    }
    imported_from = defaultdict(set)
    for name, module in library.items():
        if module not in _PLOTTING:
            imported_from[module].add(name)
    given = BUILTINS | library.keys()
    computed = {n for s in statements if s.is_declaration or s.reads - given for n in s.sets}
    constants = {name for statement in statements for name in statement.sets} - computed
    for statement in statements:
        statement.body_changes -= library.keys()
        touched = {library[name] for name in statement.changes & statement.reads & library.keys()}
        statement.changes -= statement.reads & library.keys()
        if not statement.sets and not statement.reads - given - constants:
            statement.changes.update(*(imported_from[module] for module in touched))


def _cell_statements(cell: Cell) -> Iterator[Statement]:
    for block in parse(cell):
        if block.fault:
            yield _broken(block.cell, block.fault)
            continue
        lines = block.cell.text.encode().split(b"\n")  # A node's columns count bytes.
        for node, is_guarded in _top_level(block.body, lines, block.guarded):
            if code := _exported_magic(node):
                line = block.cell.line + node.lineno - 1
                yield from statements_of([block.cell._replace(text=code, line=line)])
                continue
            own = _own_cell(node, block.cell, lines)
            try:
                statement = _statement(node, own)
            except RecursionError:
                statement = _broken(own, fault_at(own, 1, "the code is nested too deeply"))
            statement.is_guarded = is_guarded
            yield statement


def _top_level(
    body: Sequence[ast.stmt], lines: list[bytes], is_guarded: bool
) -> Iterator[tuple[ast.stmt, bool]]:
    for node in body:
        match node:
            case ast.If() if MAIN_GUARD.match(lines[node.lineno - 1].decode()):
                yield from _top_level(node.orelse, lines, is_guarded)
                yield from _top_level(node.body, lines, True)
            # One missing package or name must not take down the others on its line.
            case ast.Import():
                for alias in node.names:
                    yield ast.copy_location(ast.Import([alias]), alias), is_guarded
            case ast.ImportFrom():
                for alias in node.names:
                    single = ast.ImportFrom(node.module, [alias], node.level)
                    yield ast.copy_location(single, alias), is_guarded
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case _:
                yield node, is_guarded


def _exported_magic(node: ast.stmt) -> str | None:
    """The code of a `%%time` cell, which nbconvert exports as a string."""
    match node:
        case ast.Expr(
            value=ast.Call(
                func=ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                args=[ast.Constant(value="time" | "capture"), *_, ast.Constant(value=str(code))],
            )
        ) if "_magic" not in code:
            return code.replace("\r", "").encode(errors="replace").decode()
    return None


def _own_cell(node: ast.stmt, cell: Cell, lines: list[bytes]) -> Cell:
    """A statement's source, made to compile by itself with every line where the student left it."""
    first = node.lineno
    if decorators := getattr(node, "decorator_list", []):
        first = decorators[0].lineno
        while first > 1 and not lines[first - 1].lstrip().startswith(b"@"):
            first -= 1
    if isinstance(node, ast.Import | ast.ImportFrom):
        return cell._replace(text=ast.unparse(node), line=cell.line + first - 1)
    own = lines[first - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    if margin := lines[node.lineno - 1][: node.col_offset]:
        # Within a string, indentation is data.
        strings = (n for n in ast.walk(node) if isinstance(n, ast.Constant | ast.JoinedStr))
        quoted = {line for n in strings for line in range(n.lineno + 1, (n.end_lineno or 0) + 1)}
        for number in range(len(own)):
            if first + number not in quoted:
                own[number] = own[number].removeprefix(margin)
    return cell._replace(text=b"\n".join(own).decode(), line=cell.line + first - 1)


def _statement(node: ast.stmt, cell: Cell) -> Statement:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return _import(node, cell)
    if isinstance(fault := compiled(cell), Fault):  # Such as `return` outside a function.
        return _broken(cell, fault)
    statement = Statement(cell, _kind(node))
    statement.reads, assigned = _read_and_assigned([node])
    if isinstance(node, ast.Assign | ast.AnnAssign | _SCOPES):
        statement.sets = assigned
    else:
        statement.changes = assigned
    is_number = isinstance(getattr(node, "value", None), ast.Constant)
    statement.is_mutable = not (
        statement.is_declaration or is_number or _GENERATOR.search(cell.text)
    )

    inner = list(ast.walk(node))
    if any(isinstance(n, _SCOPES | ast.comprehension) for n in inner):
        statement.body_reads, statement.body_changes = _globals_in_bodies(cell.text)
    appended, changed = _changed_in_place(inner)
    if statement.is_declaration:
        statement.body_appends = (appended & statement.body_reads) - changed
        statement.body_appends -= statement.body_changes
        statement.body_changes |= (appended | changed) & statement.body_reads
    else:  # Other code may call its own lambdas and comprehensions at once.
        statement.reads |= statement.body_reads - (assigned - statement.sets)
        statement.changes |= (appended | changed) & statement.reads | statement.body_changes
    if isinstance(node, ast.ClassDef):  # Its own body runs at once, unlike its methods'.
        statement.reads |= _read_and_assigned(node.body)[0]
    for found in inner:
        if isinstance(found, ast.Import | ast.ImportFrom):
            statement.loads |= _modules(found)
        elif isinstance(found, ast.Call) and isinstance(found.func, ast.Name):
            statement.calls += _own_call(found.func.id, found)
    return statement


def _import(node: ast.Import | ast.ImportFrom, cell: Cell) -> Statement:
    [alias] = node.names
    statement = Statement(cell, "import", loads=_modules(node))
    if alias.name == "*":
        statement.is_wildcard = True
    elif isinstance(node, ast.Import) and not alias.asname and "." in alias.name:
        statement.changes = {alias.name.partition(".")[0]}  # It adds to that package.
    else:
        statement.sets = {alias.asname or alias.name}
    return statement


def _modules(node: ast.Import | ast.ImportFrom) -> set[str]:
    """The modules that an import may load. In `from a import b`, b may be one."""
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names}
    dots = "." * node.level
    prefix = f"{dots}{node.module}." if node.module else dots
    members = {prefix + alias.name for alias in node.names if alias.name != "*"}
    return {dots + (node.module or ""), *members}


def _kind(node: ast.stmt) -> Kind:
    match node:
        case ast.FunctionDef(body=body) if all(map(_is_filler, body)):
            return "stub"
        case ast.Assign(value=ast.Constant(value=value)) if value is ...:
            return "stub"
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Assign(value=ast.Lambda()):
            return "function"
        case ast.ClassDef(body=body):
            return "stub" if _is_class_template(body) else "class"
        case ast.Assign(value=ast.Constant() | ast.List() | ast.Dict() | ast.Set()):
            return "constant"
    return "code"


def _is_class_template(body: list[ast.stmt]) -> bool:
    """Whether a class is an untouched template.

    An abstract class has only empty methods too, but no empty constructor.
    """
    has_constructor = any(getattr(node, "name", "") == "__init__" for node in body)
    return has_constructor and all(_kind(node) == "stub" or _is_filler(node) for node in body)


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Return(value=None):
            return True
        case ast.Return(value=ast.Constant(value=value)):
            return value is None or value is ...
        case ast.Raise(exc=ast.Name(id=error) | ast.Call(func=ast.Name(id=error))):
            return error == "NotImplementedError"
    return False


def _read_and_assigned(nodes: Sequence[ast.stmt]) -> tuple[set[str], set[str]]:
    """The names that some statements read before they assign them, and those that they assign."""
    reads: set[str] = set()
    assigned: set[str] = set()
    for node in nodes:
        for name, is_read in _top_level_names(node):
            if not is_read:
                assigned.add(name)
            elif name not in assigned:
                reads.add(name)
    return reads, assigned


def _top_level_names(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each name outside any function's body in the order of evaluation, and whether it is read."""
    children: Iterable[ast.AST | None] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(id=name, ctx=context):
            if not isinstance(context, ast.Del):
                yield name, isinstance(context, ast.Load)
        case ast.alias(name=name, asname=alias):
            yield alias or name.partition(".")[0], False
        case ast.Assign():
            children = [node.value, *node.targets]
        case ast.AnnAssign():
            children = [node.value, node.target] if node.value else []
        case ast.AugAssign(target=ast.Name(id=name)):
            yield name, True
        case ast.NamedExpr():
            children = [node.value, node.target]
        case ast.For():
            children = [node.iter, node.target, *node.body, *node.orelse]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            own = {n.id for g in node.generators for n in ast.walk(g.target) if hasattr(n, "id")}
            yield from _top_level_names(node.generators[0].iter)
            for child in ast.iter_child_nodes(node):
                for found in _top_level_names(child):
                    if found[0] not in own:
                        yield found
            return
        case ast.Lambda(args=taken):
            children = [*taken.defaults, *taken.kw_defaults]
        case ast.FunctionDef(args=taken) | ast.AsyncFunctionDef(args=taken):
            children = [*node.decorator_list, *taken.defaults, *taken.kw_defaults]
        case ast.ClassDef():
            children = [*node.decorator_list, *node.bases, *node.keywords]
    for child in filter(None, children):
        yield from _top_level_names(child)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name, False


def _globals_in_bodies(source: str) -> tuple[set[str], set[str]]:
    """The global names that a statement's inner scopes read, and those that they set."""
    with warnings.catch_warnings(action="ignore"):
        # Annotations are never evaluated, so a name that only they use is not needed.
        top = symtable.symtable(f"from __future__ import annotations\n{source}", "", "exec")
    reads, sets = set(), set()
    scopes = top.get_children()
    for scope in scopes:  # The list grows.
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_assigned():
                sets.add(symbol.get_name())
            if symbol.is_global():
                reads.add(symbol.get_name())
    return reads, sets


def _changed_in_place(nodes: list[ast.AST]) -> tuple[set[str], set[str]]:
    """The names that are appended to, and those that are changed in any other way."""
    appended, changed = set(), set()
    for node in nodes:
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                changed.add(_root(node))
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=m)) if m in _APPENDING:
                appended.add(name)
            case ast.Call(func=ast.Attribute(attr=method)) if method in _CHANGING:
                changed.add(_root(node))
            case ast.Expr(value=ast.Call(func=function)):  # It is called for its effect.
                if getattr(function, "attr", "") not in _APPENDING:
                    changed.add(_root(function) if isinstance(function, ast.Attribute) else "")
    return appended, changed


def _root(node: ast.AST) -> str:
    """The name at the start of an expression such as `table[k].rows()`.

    `Model().fit()` has none: it changes a new object, and not the class.
    """
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "").lstrip("_")[:1].isupper():
            return ""
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _own_call(function: str, call: ast.Call) -> list[OwnCall]:
    if function in BUILTINS or any(isinstance(value, ast.Starred) for value in call.args):
        return []
    arguments = [Argument("", ast.unparse(value)) for value in call.args]
    arguments += [Argument(k.arg, ast.unparse(k.value)) for k in call.keywords if k.arg]
    return [OwnCall(function, arguments)]


_RETURN = re.compile(r"^[ \t]*+return\b", re.MULTILINE)
_DEFINED = re.compile(r"^[ \t]*+(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNED = re.compile(r"^([\w, \t]++)(?::[^=\n]*+)?=(?!=)", re.MULTILINE)
_IMPORTED = re.compile(r"^(?:from +[\w.]+ +)?import +(.*)", re.MULTILINE)
_CHANGED = re.compile(r"^[ \t]*+(\w++)(?:\[[^=\n]*+=(?!=)| *[-+*/]=|\.append\()", re.MULTILINE)


def _broken(cell: Cell, fault: Fault) -> Statement:
    """Text that does not parse, with the names that it appears to set or change."""
    first = _DEFINED.search(cell.text)
    if first and not re.search(r"(?m)^(if|try|with|for|while)\b", cell.text[: first.start()]):
        return Statement(cell, "function", sets={first[1]}, fault=fault)
    targets = " ".join(_ASSIGNED.findall(cell.text) + _IMPORTED.findall(cell.text))
    sets = {*_DEFINED.findall(cell.text), *re.findall(r"\w+", targets)}
    called = set(re.findall(r"\b(\w++)\(", cell.text)) - sets
    changes = set(_CHANGED.findall(cell.text))
    return Statement(cell, "code", called, sets, changes, fault=fault)


def _with_stray_returns(statements: list[Statement]) -> list[Statement]:
    """Lay a `return` that has lost its indentation at the door of the function above it."""
    above = None
    for statement in statements:
        if statement.kind == "function":
            above = statement
        elif above and statement.fault and _RETURN.search(statement.cell.text):
            if not above.fault and _lacks_a_return(above):
                above.fault = statement.fault
            above = None
    return statements


def _lacks_a_return(function: Statement) -> bool:
    match compiled(function.cell, ast.PyCF_ONLY_AST):
        case ast.Module(body=[ast.FunctionDef(body=[*_, last])]):
            return not isinstance(last, ast.Return | ast.Raise)
    return False
