"""Says whether a program leaves its process fit for the same student's next job.

To start a worker can take longer than its job does. Two students never share one: even
the memory that `np.empty` hands out would carry something over. One student's jobs may, so long as
each only computes. The worker undoes its own changes. It cannot undo `np.random.seed = 1` or
`np.seterr(all="raise")`, so whatever might be such a change costs a new process.
"""

import ast
import re
from collections.abc import Iterable

from fairdraw.sandbox.messages import Load
from fairdraw.submissions.program import Program

#: Libraries whose results no call can change, unless its name says so.
_PLAIN_LIBRARIES = frozenset(
    """__future__ bisect cmath collections copy dataclasses fractions functools heapq itertools math
    numbers numpy operator pandas random scipy statistics time typing warnings""".split()
)
#: The names of what changes a setting, or reaches into a module.
_MAY_CHANGE = re.compile(
    r"set\w+|options|eval|exec|delattr|globals|vars|__(builtins|del|dict|import)__"
)


def may_be_followed(job: Load, imports: Iterable[str]) -> bool:
    """`imports` are the outside modules that the job uses.

    Code that means to can outlast its job. So no job follows a hidden one, whose inputs it could
    print where the student reads them.
    """
    return not (job.is_notebook or job.is_hidden) and only_computes(job.program, imports)


def only_computes(program: Program, imports: Iterable[str]) -> bool:
    if program.language != "python":
        return False
    if not {name.partition(".")[0] for name in imports} <= _PLAIN_LIBRARIES:
        return False
    for snippets in program.snippets, program.resets, *program.modules.values():
        for snippet in snippets:
            try:
                tree = ast.parse(snippet.source)
            except (SyntaxError, ValueError, RecursionError):
                return False
            if any(map(_may_change_a_library, ast.walk(tree))):
                return False
    return True


def _may_change_a_library(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(value=ast.Name("self")):
            return False
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return True
        case ast.Subscript(value=ast.Attribute(value=owner), ctx=ast.Store() | ast.Del()):
            return not (isinstance(owner, ast.Name) and owner.id == "self")
        case ast.Attribute(attr=name) | ast.Name(name) | ast.alias(name) | ast.FunctionDef(name):
            return _MAY_CHANGE.fullmatch(name) is not None
    return False
