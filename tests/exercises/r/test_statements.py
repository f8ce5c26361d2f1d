import re
import shutil
from dataclasses import replace

import pytest

from fairdraw import UNIFORMS, deterministic, in_r
from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.brief import Brief
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.code import Code
from fairdraw.submissions.scripts import is_placeholder, variables_in
from fairdraw.submissions.submission import read_submission

PYTHON = (
    r"NumPy|SciPy|Python|\bnp\.|scipy|math\.|\brng\b|tuple|ddof| @ |,\)|\[:|:\]|\w\[0\]|\blen\("
)
FROM_ZERO = r"from 0[ ,](?!will)|\b0, …|\b0, 1, …, K|parent (is )?−1"


@pytest.mark.parametrize("id", catalogue())
def test_no_r_statement_speaks_python_or_counts_from_0(id):
    statement = " ".join(catalogue()[id].brief.statement_in("r").split())
    assert not re.search(PYTHON, statement)
    assert not re.search(FROM_ZERO, statement) or id == "autocorrelation"  # Its lags do.


def test_every_template_is_r_and_counts_as_untouched(tmp_path, require):
    require(shutil.which("Rscript"), "R")
    templates = [exercise.brief.template_in("r") for exercise in catalogue().values()]
    (path := tmp_path / "template.R").write_text("\n".join(templates), "utf-8")
    with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
        code = Code(read_submission(path), sandbox.outline_r)
    variables = {each.name for each in variables_in(code) if is_placeholder(each.statement)}
    assert variables >= {id for id, exercise in catalogue().items() if exercise.brief.is_variable}
    functions = catalogue().keys() - variables
    assert {code.definitions(id)[0].statement.kind for id in functions} == {"stub"}


def test_a_template_has_the_statement_and_the_parameters_but_no_rng():
    task = "Draw from `f(n, rng)`.\n\n1. `x` is a NumPy array of\n   shape (d,).\n\n    y ← A @ x"
    brief = replace(Brief("draw", task, ("f", "repeat", "rng")), may_use=UNIFORMS)
    lines = brief.template_in("r").splitlines()
    assert lines[:6:2] == [
        "#' Draw from `f(n)`.",
        "#' 1. `x` is a vector of length d.",
        "#'     y ← A %*% x",
    ]
    assert lines[6].startswith("#' Use only uniform draws (`runif`, `sample` and the like)")
    assert lines[-3:] == ["draw <- function(f, `repeat`) {", '  stop("not implemented")', "}"]
    assert brief.statement.startswith(task)


@pytest.fixture
def largest():
    @deterministic(cases=[{"x": [1, 3, 2]}])
    def largest(x):
        """Return the position of the largest value,
        from 0."""
        return x.index(max(x))

    return largest


def test_in_r_rewords_the_statement_and_states_the_convention(largest):
    brief = in_r(indices=["return"], wording={"value, from 0": "value"})(largest).brief
    assert brief.statement_in("r") == (
        "Return the position of the largest value.\n\n"
        "As is usual in R, numbering starts from 1 in your result."
    )
    assert brief.statement.endswith("from 0.")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"indices": ["y"]}, "does not take"), ({"wording": {"from zero": ""}}, "does not say")],
)
def test_a_declaration_that_would_do_nothing_is_refused(largest, options, words):
    with pytest.raises(ValueError, match=words):
        in_r(**options)(largest)
    with pytest.raises(TypeError, match="goes above"):
        in_r(**options)(largest.solution)
