"""Translates a snippet, and the functions that it hands in, from Python to R.

It knows arithmetic on numbers and vectors, and a list of NumPy's functions. It declines anything
else, since no snippet is better than one that computes something different. One difference it
cannot see: NumPy adds a vector to each row of a matrix, and R to each column.
"""

import ast
import json
import re
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.sandbox.signatures import variable

#: Python's calls and names, and what R has for them. `a`, `b` and `c` stand for any expression.
_IDIOMS = {
    "np.inf": "Inf",
    "math.inf": "Inf",
    "np.nan": "NaN",
    "math.nan": "NaN",
    "np.pi": "pi",
    "math.pi": "pi",
    "np.asarray(a)": "unlist({a})",
    "np.array(a)": "unlist({a})",
    "torch.tensor(np.array(a).tolist())": "{a}",
    "torch.tensor(np.array(a))": "{a}",
    "jnp.array(a)": "{a}",
    "pd.DataFrame(a)": "data.frame({a}, check.names = FALSE)",
    "np.ravel(a)": "c(t(unlist({a})))",
    "numbers_of(a)": "c(t(unlist({a})))",
    "list(a)": "asplit(as.matrix({a}), 1)",
    "np.diag(a)": "diag({a}, length({a}))",
    "np.zeros((a,))": "numeric({a})",
    "np.zeros((a, b))": "matrix(0, {a}, {b})",
    "np.mean(a, axis=0)": "colMeans({a})",
    "np.std(a, axis=0)": "apply({a}, 2, sd)",
    "np.diff(a, axis=0)": "diff({a})",
    "a[b > c]": "{a}[{b} > {c}]",
    "np.arange(a)": "(seq_len({a}) - 1)",
    "range(a)": "(seq_len({a}) - 1)",
    "np.eye(a)": "diag({a})",
    "np.tri(a)": "lower.tri(diag({a}), diag = TRUE)",
    "float(a)": "c({a})",
    "len(a)": "NROW({a})",
    "np.shape(a)": "dim(as.array({a}))",
    "np.stack(a)": "t({a})",
    "np.flip(a)": "rev({a})",
    "np.count_nonzero(a)": "sum({a} != 0)",
    "np.size(a)": "length({a})",
    "np.transpose(a)": "drop(t({a}))",
    "a.T": "drop(t({a}))",
    "a.sum()": "sum({a})",
    "a.max()": "max({a})",
    "a[1:]": "tail({a}, -1)",
    "a[:-1]": "head({a}, -1)",
    "np.subtract(np.atleast_2d(a), b).sum(axis=0)": "colSums(sweep(rbind({a}), 2, {b}))",
    "a.sum(axis=-1)": "rowSums(rbind({a}, deparse.level = 0))",
    "np.dot(a, b)": "drop(drop({a}) %*% drop({b}))",  # A student's vector may be a column.
    "a.T * b @ c": "drop(crossprod({a} * {b}, {c}))",
    "a @ b": "drop({a} %*% {b})",
    "np.square(a)": "({a}^2)",
    "np.multiply(a, b)": "({a} * {b})",
    "np.divide(a, b)": "({a} / {b})",
    "np.greater(a, b)": "({a} > {b})",
    "np.hypot(a, b)": "sqrt({a}^2 + {b}^2)",
    "math.hypot(*a)": "sqrt(sum({a}^2))",
    "np.clip(a, b, c)": "pmin(pmax({a}, {b}), {c})",
    "np.where(a, b, c)": "ifelse({a}, {b}, {c})",
    "b if a else c": "(if ({a}) {b} else {c})",
    "min(a)": "min({a})",
    "max(a, b)": "max({a}, {b})",
    "np.corrcoef(a, b)[0, 1]": "cor({a}, {b})",
    "np.isnan(a)": "is.na({a})",
    "special.gammaln(a)": "lgamma({a})",
    "special.expit(a)": "plogis({a})",
    "special.log_expit(a)": "plogis({a}, log.p = TRUE)",
    "rng.random()": "runif(1)",
    "rng.random(a)": "runif({a})",
    "rng.uniform(a, b, c)": "runif({c}, {a}, {b})",
    "rng.normal(a)": "rnorm(1, {a})",
    "rng.normal(a, b, c)": "rnorm({c}, {a}, {b})",
    "rng.standard_normal(a)": "rnorm({a})",
    "rng.exponential(a, b)": "rexp({b}, 1 / {a})",
    "rng.laplace(size=a)": "(rexp({a}) - rexp({a}))",
    "rng.binomial(a, b)": "rbinom(1, {a}, {b})",
    "a[:, :-1]": "{a}[, -ncol({a}), drop = FALSE]",
    "a[:, -1]": "{a}[, ncol({a})]",
    "a[-1]": "tail({a}, 1)",
}
for (
    _name
) in "exp log log1p sqrt abs sin cos tanh sum mean median cumsum diff min max unique".split():
    _IDIOMS |= {f"{module}.{_name}(a)": f"{_name}({{a}})" for module in ("np", "math")}
    _IDIOMS[f"np.{_name}"] = _name
_PATTERNS = [(ast.parse(python, mode="eval").body, r) for python, r in _IDIOMS.items()]

#: Each operator in R, and how tightly it binds there.
_OPERATORS: dict[type[ast.AST], tuple[str, int]] = {
    ast.BitOr: (" | ", 1),
    ast.BitAnd: (" & ", 2),
    ast.Eq: (" == ", 3),
    ast.Lt: (" < ", 3),
    ast.LtE: (" <= ", 3),
    ast.Gt: (" > ", 3),
    ast.GtE: (" >= ", 3),
    ast.Add: (" + ", 4),
    ast.Sub: (" - ", 4),
    ast.Mult: (" * ", 5),
    ast.Div: (" / ", 5),
    ast.Mod: (" %% ", 6),
    ast.Pow: ("^", 8),
}
_MINUS = 7
#: An operand that binds this tightly is bracketed unless it is a name, a number or a call.
_TIGHTEST = 9

#: What a worker has for bindings.
_HELPERS = {
    "new_object(": (files("fairdraw.sandbox.r") / "objects.R").read_text("utf-8"),
    "draws_of(": """draws_of <- function(size, call) {
  call <- substitute(call)
  draws <- c()
  while (length(draws) < size) {
    batch <- eval(call, parent.frame())
    if (is.list(batch)) batch <- do.call(cbind, as.list(batch))
    draws <- c(draws, if (NROW(batch) >= NCOL(batch)) t(batch) else batch)
  }
  draws[seq_len(size)]
}
""",
    "with_globals(": """with_globals <- function(.call, ...) {
  before <- mget(intersect(...names(), ls(globalenv())), globalenv())
  on.exit(list2env(before, globalenv()))
  list2env(list(...), globalenv())
  .call
}
""",
}


class _Unknown(Exception):
    """Python that has no sure counterpart in R."""


def in_r(statements: Sequence[ast.stmt], brief: Brief, binding: str | None) -> str | None:
    """The statements in R, calling the student's function by `binding` or by name; or None."""
    if any("." in place and not place.startswith("return") for place in brief.indices):
        return None  # A function that is handed in would have to count from 1.
    try:
        lines = list(map(_Translator(brief, binding).statement, statements))
    except _Unknown:
        return None
    return "\n".join([*(code for use, code in _HELPERS.items() if use in (binding or "")), *lines])


class _Translator:
    def __init__(self, brief: Brief, binding: str | None) -> None:
        self._brief, self._binding = brief, binding
        self._defined: set[str] = set()

    def statement(self, node: ast.stmt) -> str:
        match node:
            case ast.FunctionDef(name=name, args=ast.arguments(args=taken, defaults=[]), body=body):
                parameters = ", ".join(_name_in_r(p.arg) for p in taken if p.arg != "rng")
                lines = "".join(f"  {self.statement(statement)}\n" for statement in body)
                self._defined.add(name)
                return f"{name} <- function({parameters}) {{\n{lines}}}\n"
            case ast.Expr(ast.Constant(str(docstring))):
                return f"# {docstring.splitlines()[0]}"
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant(str(label)), *values])):
                if all(map(_is_constant, values)):
                    return f'cat({self.listed([ast.Constant(label), *values])}, "\\n")'
                return f'cat({_text(label)}, "\\n"); print({self.listed(values)})'
            case ast.Expr(ast.Call(ast.Name("print"), [value])):
                return f"print({self.code(value)})"
            case ast.Assign([ast.Name(name)], value):
                return f"{_name_in_r(name)} <- {self.code(value)}"
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                pairs = zip(names, values, strict=True)
                return "; ".join(f"{self.code(name)} <- {self.code(part)}" for name, part in pairs)
            case ast.Assign([ast.Tuple(names)], value):
                whole = self.code(value, _TIGHTEST)
                places = enumerate(map(self.code, names), start=1)
                return "; ".join(f"{name} <- {whole}[[{place}]]" for place, name in places)
            case ast.Assign(
                [ast.Subscript(ast.Name(name), ast.Tuple([row, ast.Slice(None)]))], value
            ):
                return f"{name}[{self.code(row)} + 1, ] <- {self.code(value)}"
            case ast.For(ast.Name(name), source, body, []):
                lines = "".join(f"  {self.statement(statement)}\n" for statement in body)
                return f"for ({_name_in_r(name)} in {self.code(source)}) {{\n{lines}}}"
            case ast.Return(ast.expr() as value):
                return self.code(value)
        raise _Unknown

    def code(self, node: ast.expr, tightness: int = 0) -> str:
        """An expression, in brackets if it would not hold together beside such an operator."""
        code, own = self._operation(node) or (self._operand(node), _TIGHTEST)
        return f"({code})" if own < tightness else code

    def listed(self, nodes: Sequence[ast.expr]) -> str:
        return ", ".join(map(self.code, nodes))

    def _operation(self, node: ast.expr) -> tuple[str, int] | None:
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self.code(operand, _MINUS)}", _MINUS
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                if type(op) in _OPERATORS:
                    symbol, own = _OPERATORS[type(op)]
                    first = self.code(left, own + isinstance(op, ast.Pow))
                    return f"{first}{symbol}{self.code(right, own + 1)}", own
        return None

    def _operand(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(str(text)):
                return _text(text)
            case ast.Constant(bool(truth)):
                return str(truth).upper()
            case ast.Constant(int(number) | float(number)):
                return repr(number).removesuffix(".0")
            case ast.Name(name):
                return _name_in_r(name)
            case ast.Call(ast.Name(self._brief.id), arguments):
                return self._call(arguments)
            case ast.Call(ast.Name(name), arguments) if name in self._defined:
                return f"{name}({self.listed(arguments)})"
            case ast.Call(ast.Attribute(ast.Name("np"), "array"), [ast.List() as items]):
                return self._array(items)
            case ast.List(items):
                if _is_regular(node):
                    return self._array(node)
                return f"list({self.listed(items)})"
            case ast.Dict(keys, values):
                pairs = zip(filter(None, keys), values, strict=True)
                return f"list({', '.join(f'{self.code(k)} = {self.code(v)}' for k, v in pairs)})"
            case ast.ListComp(item, [ast.comprehension(ast.Name(name), source, [])]):
                each = f"function({_name_in_r(name)}) {self.code(item)}"
                return f"sapply({self.code(source)}, {each})"
            case ast.Subscript(whole, ast.Constant(int(index))):
                return f"{self.code(whole, _TIGHTEST)}[{index + 1}]"
            case ast.Subscript(whole, ast.Tuple([ast.Slice(None, None), ast.Constant(int(index))])):
                return f"{self._matrix(whole)}[, {index + 1}]"
            case ast.Subscript(whole, ast.Tuple([ast.Constant(int(index)), ast.Slice(None, None)])):
                return f"{self._matrix(whole)}[{index + 1}, ]"
            case ast.Subscript(
                whole, ast.Slice(ast.Constant(int(start)), ast.Constant(int(end)), ast.expr() as by)
            ):
                return f"{self.code(whole, _TIGHTEST)}[seq({start + 1}, {end}, {self.code(by)})]"
        for pattern, template in _PATTERNS:
            parts: dict[str, ast.expr] = {}
            if _matches(pattern, node, parts):
                return self._filled(template, parts)
        raise _Unknown

    def _matrix(self, node: ast.expr) -> str:
        match node:
            case ast.Call(ast.Attribute(ast.Name("np"), "asarray"), [value]):
                return f"as.matrix({self.code(value)})"
        return self.code(node, _TIGHTEST)

    def _filled(self, template: str, parts: dict[str, ast.expr]) -> str:
        """An idiom with its parts. One that is no whole argument there may need brackets."""
        for name in parts:
            whole = rf"(?:(?<=\()|(?<=, ))\{{{name}\}}(?=[,)])"
            template = re.sub(whole, f"{{whole_{name}}}", template)
        codes = {name: self.code(part, _TIGHTEST) for name, part in parts.items()}
        codes |= {f"whole_{name}": self.code(part) for name, part in parts.items()}
        return template.format(**codes)

    def _call(self, arguments: list[ast.expr]) -> str:
        """The binding, with the exercise's arguments. Indices count from 1 only within it."""
        values = []
        for name, argument in zip(self._brief.parameters, arguments, strict=True):
            if name != "rng":
                shift = " + 1" if name in self._brief.indices else ""
                values.append(f"{variable(name, 'r')} = {self.code(argument)}{shift}")
        if not self._binding:
            return f"{variable(self._brief.id, 'r')}({', '.join(values)})"
        call = f"with(list({', '.join(values)}), {self._binding})" if values else self._binding
        return f"({call} - 1)" if "return" in self._brief.indices else call

    def _array(self, node: ast.List) -> str:
        if not _is_regular(node):
            raise _Unknown
        items = np.array(_nested(node), dtype=object)
        numbers = f"c({self.listed(list(items.flat))})" if items.size else "numeric()"
        if items.ndim == 2:
            return f"matrix({numbers}, {len(items)}, byrow = TRUE)"
        if items.ndim > 2:
            return f"aperm(array({numbers}, c{items.shape[::-1]}))"
        return numbers


def _matches(pattern: object, node: object, parts: dict[str, ast.expr]) -> bool:
    """Whether a tree has a pattern's form. What stands at its `a`, `b` and `c` goes in `parts`."""
    if isinstance(pattern, ast.Name) and pattern.id in ("a", "b", "c"):
        if not isinstance(node, ast.expr) or isinstance(node, ast.Starred | ast.Slice):
            return False
        parts[pattern.id] = node
        return True
    if isinstance(pattern, list) and isinstance(node, list):
        pairs = zip(pattern, node, strict=False)
        return len(pattern) == len(node) and all(_matches(*pair, parts) for pair in pairs)
    if isinstance(pattern, ast.AST) and type(pattern) is type(node):
        fields = ast.iter_fields(pattern)
        return all(_matches(value, getattr(node, name), parts) for name, value in fields)
    return pattern == node


def _is_constant(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _nested(node: ast.expr) -> object:
    if isinstance(node, ast.List):
        return [_nested(item) for item in node.elts]
    return node


def _is_regular(node: ast.List) -> bool:
    """Whether these are numbers, or equally long rows of them, of which R makes one array."""
    for item in np.array(_nested(node), dtype=object).flat:
        if isinstance(item, list) or ast.unparse(item).startswith(("np.array(", "'", "{")):
            return False
    return True


def _name_in_r(name: str) -> str:
    return "i" if name == "_" else variable(name, "r")


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
