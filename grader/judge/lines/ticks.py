"""Counts the work that a student's code does, so that a search ends alike on every machine.

Each loop is given a *tick*, which adds the weight of its body at every turn. A weight is a guess at
the microseconds that the code takes, from its syntax alone. When the ticks pass a limit, the worker
gives the call up. That also ends the many edits that never stop.
"""

from collections.abc import Iterator, Mapping

from fairdraw.judge.edits.roles import is_showing
from fairdraw.judge.edits.splices import Splice
from fairdraw.submissions.program import Language
from fairdraw.submissions.syntax import Node

_NODE, _CALL, _GIVEN_CALL = 0.1, 0.8, 5.0
_SLOW_CALLS = {
    **dict.fromkeys("pdf logpdf cdf logcdf sf ppf pmf logpmf rvs logsumexp".split(), 70.0),
    **dict.fromkeys("multivariate_normal quantile percentile cov lstsq integrate".split(), 70.0),
    **dict.fromkeys("choice solve inv cholesky det slogdet var std median delete".split(), 12.0),
    **dict.fromkeys("mean sum max min any all append concatenate integers sample".split(), 3.0),
    **dict.fromkeys("apply sapply outer sweep sort order table rbind".split(), 20.0),
    **dict.fromkeys("norm expon quad minimize optim lm glm data.frame DataFrame".split(), 150.0),
    **dict.fromkeys("plot hist figure show subplots ggplot".split(), 5000.0),
}


def weight(node: Node, functions: Mapping[str, float]) -> float:
    """A guess at the work of running a node once, less its loops' bodies.

    `functions` has the weights of the author's own functions.
    """
    if _only_shows(node):
        return 0.0
    own = _NODE
    if node.kind == "call":
        own = functions.get(node.word) or _SLOW_CALLS.get(node.word, _CALL)
        if _is_given(node):
            own = _GIVEN_CALL
    children = node.children[:-1] if node.kind in ("for", "while") else node.children
    return own + sum(weight(child, functions) for child in children)


def _is_given(call: Node) -> bool:
    """Whether the function that is called is a parameter of one around it."""
    scopes = (outer for outer in call.ancestors() if outer.kind == "function")
    return any(each.word == call.word for scope in scopes for each in scope.children[:-1])


def tick_splices(tree: Node, language: Language, functions: Mapping[str, float]) -> list[Splice]:
    """The splices that make a statement count its work, and plot nothing. They add no line."""
    found = _r_ticks if language == "r" else _python_ticks
    splices = [Splice(place, place, text) for place, text in found(tree, functions)]
    for node in filter(_only_shows, tree.walk()):
        # What follows a false condition is parsed, and so keeps its lines, but is never run.
        splices.append(Splice(node.start, node.start, "FALSE && " if language == "r" else "0 and "))
    return splices


def _only_shows(node: Node) -> bool:
    """Whether it is a statement that prints or plots. In R, a block's last may be its value."""
    block = node.parent
    if not (block and block.kind == "block" and node.kind == "call" and is_showing(node)):
        return False
    may_be_value = node.word in ("print", "paste", "paste0", "sprintf", "ggplot")
    return not (may_be_value and node is block.children[-1]) and not node.word.startswith("stop")


def _python_ticks(tree: Node, functions: Mapping[str, float]) -> Iterator[tuple[int, str]]:
    for node in tree.walk():
        if node.kind == "while":
            condition = node.children[0]
            turn = sum(weight(child, functions) for child in node.children)
            yield condition.start, f"_tick_({turn:.1f}) and ("
            yield condition.end, ")"
        elif node.kind in ("for", "each"):
            values = node.children[1]
            body = node.children[-1] if node.kind == "for" else node.parent or node
            yield values.start, f"_ticks_({weight(body, functions):.1f}, ("
            yield values.end, "))"


def _r_ticks(tree: Node, functions: Mapping[str, float]) -> Iterator[tuple[int, str]]:
    """Where to put ticks in R.

    `apply` and `replicate` are loops too, so a function within another has a tick.
    """
    for node in tree.walk():
        is_inner = node.kind == "function" and any(o.kind == "function" for o in node.ancestors())
        if node.kind in ("for", "while") or is_inner:
            body = node.children[-1]
        elif node.kind == "call" and node.word == "replicate" and len(node.children) > 2:
            body = node.children[2]
            if body.kind == "keyword":
                body = body.children[0]
        else:
            continue
        yield body.start, f"if (.tick({1 + weight(body, functions):.1f})) "
