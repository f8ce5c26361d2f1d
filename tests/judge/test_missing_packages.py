"""What the grading machine lacks is never the student's zero."""

import io
import shutil
import sys
from dataclasses import replace

import pytest
from rich.console import Console

from fairdraw.assignment.packages import Packages
from fairdraw.judge.judge import results_of
from fairdraw.reports.html.pages import class_page
from fairdraw.reports.terminal import print_class
from fairdraw.sandbox.installation import find_r

RIGHT = "-np.log(rng.random(size)) / rate"
RIGHT_IN_R = "-log(runif(size)) / rate"


def python(top, body):
    return f"import numpy as np\n{top}\ndef sample_exponential(rate, size, rng):\n    {body}\n"


def r(top, body):
    return f"{top}\nsample_exponential <- function(rate, size) {{\n  {body}\n}}\n"


@pytest.fixture
def first(judge, sandbox, tmp_path, monkeypatch, require):
    """Gives the result for `sample_exponential`, under the packages that are declared."""

    def first(source, **declared):
        path = tmp_path / ("ada.R" if "<- function" in source else "ada.py")
        if path.suffix == ".R":
            require(shutil.which("Rscript"), "R")
        path.write_text(source)
        packages = Packages(**declared) if declared else None
        monkeypatch.setattr(judge, "assignment", replace(judge.assignment, packages=packages))
        return judge.grade_file("ada", path, sandbox).exercises[0]

    return first


@pytest.mark.parametrize(
    "source",
    [
        python("import nowhere.numpy as anp", "return anp.ones(size)"),
        python("from nowhere import *", "return ones(size)"),
        python("import nowhere\nONE = nowhere.one()", f"return ONE * {RIGHT}"),
        python("from nowhere import jit\n@jit", f"return {RIGHT}"),
        python("", f"import nowhere; return {RIGHT}"),
        r("library(nowhere)", "ones(size)"),
        r("if (!require('nowhere')) install.packages('nowhere')", "ones(size)"),
        r("for (p in 'nowhere') library(p, character.only = TRUE)", "ones(size)"),
        r("lapply(c('stats4', 'nowhere'), require, character.only = TRUE)", "ones(size)"),
        r("ONE <- nowhere::one()", f"ONE * {RIGHT_IN_R}"),
        r("", "nowhere::ones(size)"),
        r("", "suppressMessages(library(nowhere)); ones(size)"),
        r("", "stopifnot(requireNamespace('nowhere', quietly = TRUE))"),
    ],
)
def test_an_absent_package_leaves_the_answer_ungraded(first, source):
    result = first(source)
    need = f"the {'R' if '<- function' in source else 'Python'} package nowhere"
    assert (result.outcome, result.score, result.grader_fault) == ("ungraded", None, False)
    assert [str(each) for each in result.needs] == [need]
    assert need in result.message


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        (python("from nowhere import *", f"return {RIGHT}"), "passed"),
        (python("from nowhere import *", f"return 2 * {RIGHT}"), "failed"),
        (python("from nowhere import *", "return [][size]"), "crashed"),
        (python("import scipy.statz as st", "return st.one"), "crashed"),
        (python("from google.colab import *", "return slip"), "crashed"),
        (python("", "return slip"), "crashed"),
        (r("library(nowhere)", RIGHT_IN_R), "passed"),
        (r("", f"require(nowhere); 2 * {RIGHT_IN_R}"), "failed"),
        (r("library(nowhere)", "log('a')"), "crashed"),
        (r("", f"sapply('splines', library, character.only = TRUE); bs; {RIGHT_IN_R}"), "passed"),
        (r("library(splines); require(stats4)", f"bs; mle; {RIGHT_IN_R}"), "passed"),
    ],
)
def test_a_verdict_that_owes_nothing_to_an_absent_package_stands(first, source, outcome):
    result = first(source)
    assert (result.outcome, result.needs) == (outcome, [])


@pytest.mark.parametrize(
    ("source", "package"),
    [
        (python("import nowhere", "return nowhere.ones(size)"), "Python package nowhere"),
        (python("import psutil", f"psutil.pids; return {RIGHT}"), "Python package psutil"),
        (python("", f"from psutil import pids; return {RIGHT}"), "Python package psutil"),
        (r("library(nowhere)", "ones(size)"), "R package nowhere"),
        (r("library(MASS)", f"ginv; {RIGHT_IN_R}"), "R package MASS"),
        (r("", f"MASS::ginv; {RIGHT_IN_R}"), "R package MASS"),
    ],
)
def test_an_undeclared_package_is_the_students_error_installed_or_not(first, source, package):
    result = first(source, python=(), r=())
    assert (result.outcome, result.score, result.needs) == ("crashed", 0, [])
    assert result.message.endswith(f"The assignment does not allow the {package}.")


def test_a_declared_package_loads_what_it_likes_and_may_be_absent(first):
    source = python("import statsmodels.formula", f"statsmodels.formula; return {RIGHT}")
    assert first(source, python=("statsmodels",)).outcome == "passed"
    assert first(python("", "import nowhere"), python=("nowhere",)).outcome == "ungraded"
    [need] = first(python("", "import nw"), python=("no-where>=2",)).needs
    assert need.package == "no-where"
    assert first(r("", f"stats::sd(1:2); {RIGHT_IN_R}"), r=()).outcome == "passed"
    assert first(r("", "nowhere::ones(size)"), r=("nowhere",)).outcome == "ungraded"


@pytest.mark.parametrize(
    "source",
    [
        python("", f"""f'{{dict(a=1)['a']}}'; return {RIGHT}"""),
        python("import math", f"return math.sumprod([1], [1]) * {RIGHT}"),
        python("from itertools import batched", f"batched; return {RIGHT}"),
    ],
)
def test_python_3_12_passes_or_is_asked_for(first, source):
    result = first(source)
    if sys.version_info >= (3, 12):
        assert result.outcome == "passed"
    else:
        assert (result.score, *map(str, result.needs)) == (None, "Python 3.12 or later")


def test_r_4_4_passes_or_is_asked_for(first):
    result = first(r("", "-log(runif(size %||% 1)) / rate"))
    if find_r().version >= (4, 4):
        assert result.outcome == "passed"
    else:
        assert (result.score, *map(str, result.needs)) == (None, "R 4.4 or later")


def test_cython_is_ungraded_only_where_it_is_needed(grade):
    compiled = "%%cython\ncpdef double[:] minus(double[:] x):\n    return -x"
    [result, _] = grade([compiled, python("", "return minus(np.log(rng.random(size))) / rate")])
    assert (result.outcome, result.score) == ("ungraded", None)
    assert "a compiler for Cython, which grading does not run" in result.message
    assert grade([compiled, python("", f"return {RIGHT}")])[0].outcome == "passed"


def test_the_instructor_gets_one_line_for_the_whole_class(judge, sandbox, tmp_path):
    graded = []
    for student, module in enumerate(["nowhere", "nowhere", "cv2"]):
        path = tmp_path / f"{student}.py"
        absent = f"raise ModuleNotFoundError(name={module!r})"
        path.write_text(python("", absent))
        graded.append(judge.grade_file(path.stem, path, sandbox))
    results, text = results_of(judge.assignment, judge.seed, graded), io.StringIO()
    print_class(Console(file=text), results)
    for shown in text.getvalue(), class_page(results):
        assert shown.count("pip install opencv-python nowhere") == 1
