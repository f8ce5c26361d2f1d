"""Documents that leave their answers in variables, through real workers."""

import re
import shutil
import textwrap

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairdraw import UNIFORMS, variable
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.judge.judge import Judge
from fairdraw.judge.lines import pointing
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.runner import LocalRunner


@variable(rtol=1e-3)
def posterior_mean():
    """Store the posterior mean after 7 heads in 10 tosses."""
    return 8 / 12


@variable(cases=[{"y": np.array([1.0, 2.0, 4.5])}, lambda rng: {"y": rng.exponential(2, 3)}])
def rate_hat(y):
    """Store the estimated rate of `y`."""
    return 1 / y.mean()


@rate_hat.mistake
def scale(y):
    """That is the scale."""
    return y.mean()


@variable(law=stats.expon(), may_use=UNIFORMS)
def draws():
    """Store at least 3,000 exponential draws."""
    return -np.log(np.random.default_rng().random(3000))


@draws.mistake
def base_ten(**rest):
    """Use the natural logarithm."""
    return -np.log10(np.random.default_rng(1).random(30_000))


@variable()
def quarter_pi(rng):
    """Estimate π / 4 from 10,000 points."""
    return np.mean(np.hypot(*rng.random((2, 10_000))) < 1)


@variable()
def table():
    """Store the mean and the sd of three groups."""
    return pd.DataFrame({"mean": [1.0, 2.0, 3.0], "sd": [0.5, 0.25, 0.125]})


@pytest.fixture
def grade(sandbox, tmp_path, require):
    def grade(exercise, source, call=None, **limits):
        is_r = "<-" in source
        require(not is_r or shutil.which("Rscript"), "R")
        path = tmp_path / ("ada.R" if is_r else "ada.py")
        path.write_text(("" if is_r else "import numpy as np\n") + textwrap.dedent(source))
        tasks = [Task(exercise, 1, Limits(**limits))]
        judge = Judge(Assignment("Test", tasks), seed=1)
        calls = {} if call is None else {exercise.id: call}
        return judge.attempt_file(path, tasks, sandbox, calls)[0]

    return grade


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


RIGHT = [
    (posterior_mean, "heads, tosses = 7, 10\nposterior_mean = (heads + 1) / (tosses + 2)"),
    (posterior_mean, "posterior_mean = 0.6667\nposterior_mean = ..."),
    (posterior_mean, "posterior_mean = ...\nposteriorMean = 2 / 3\nwhile True: pass"),
    slow(posterior_mean, "posterior.mean <- 2 / 3\nposterior.mean <- NULL"),
    (rate_hat, "y = np.loadtxt('absent.txt')\nrate_hat = len(y) / y.sum()\ny = 'later'"),
    (rate_hat, "def fit(): return n / sum(y)\ny, n = [1, 2, 3], 3\nrate_hat = fit()"),
    (rate_hat, "y = [1, 2]\ny = y / 2\ny *= 2\ny /= 4\nrate_hat = 1 / np.mean(4 * y)"),
    (rate_hat, "y = np.zeros(3)\nfor i in range(3): y[i] = i + 1\nrate_hat = 1 / y.mean()"),
    (rate_hat, "total = 0\nfor x in y: total += x\nrate_hat = len(y) / total"),
    (rate_hat, "y <- read.csv('absent.csv')$y\ns <- 0\nfor (x in y) s <- s + x\nrate_hat <- 3 / s"),
    slow(draws, "np.random.seed(1)\ndraws = [-np.log(np.random.rand()) for _ in range(4001)]"),
    (quarter_pi, "np.random.seed(0)\nquarter_pi = np.sqrt(1 - np.random.rand(9999) ** 2).mean()"),
    slow(
        draws,
        "def fill(x): x[:] = -np.log(np.random.rand(3000))\ndraws = np.ones(3000)\nfill(draws)",
    ),
    slow(
        rate_hat, "box = [0]\ndef fit(b): b[0] = 1 / y.mean()\n1 / 0\nfit(box)\nrate_hat = box[0]"
    ),
    slow(rate_hat, "y <- 1:3\ny <- 2 * y\nrate_hat <- 2 / mean(y)"),
    slow(draws, "set.seed(1)\ndraws <- c()\nfor (i in 1:3000) draws[i] <- -log(runif(1))"),
    slow(table, "table <- data.frame(group = c('a', 'b', 'c'), SD = 2^-(1:3), mean = 1:3)"),
    slow(table, "table <- cbind(1:3, 2^-(1:3))"),
    slow(table, "table = [[1, 0.5], [2, 0.25], [3, 0.125]]"),
    slow(table, "table = {'sd': [0.5, 0.25, 0.125], 'mean': [1, 2, 3]}"),
    slow(
        table,
        "import pandas as pd\ntable = pd.DataFrame({'g': list('abc'), 'sd': [0.5, 0.25, 0.125]})"
        "\ntable['mean'] = [1, 2, 3]",
    ),
]


@pytest.mark.parametrize(("exercise", "source"), RIGHT)
def test_a_right_variable_passes(grade, exercise, source):
    result = grade(exercise, source)
    assert (result.outcome, result.binding.found_by) == ("passed", "name"), result.message


NOT_RIGHT = [
    (posterior_mean, "posterior_mean = ...", "missing", "still the template, at ada.py, line 2"),
    slow(posterior_mean, "posterior_mean <- NULL", "missing", "still the template"),
    (posterior_mean, "posterior_men = 0.7", "missing", "Did you mean 'posterior_men'"),
    (posterior_mean, "def posterior_mean(): return 2 / 3", "missing", "store its result"),
    (
        posterior_mean,
        "posterior_mean = 2 / 3\nposterior_mean = 0.7",
        "failed",
        "0.7, where 0.66667",
    ),
    (rate_hat, "y = [1, 2, 4.5]\nrate_hat = 0.4", "failed", "`y`"),
    (rate_hat, "rate_hat = y.mean()", "failed", "That is the scale."),
    slow(draws, "draws = np.random.exponential(size=3000)", "failed", "used `"),
    (draws, "draws = -np.log(np.random.rand(50))", "failed", "3,000 draws are needed"),
    (quarter_pi, "quarter_pi = np.pi", "failed", "Yours is 3.14"),
    slow(draws, "draws <- -log10(runif(5000))", "failed", "Use the natural logarithm."),
    slow(draws, "draws <- rexp(5000)", "failed", "`rexp`"),
    slow(draws, "draws = np.sort(-np.log(np.random.rand(3000)))", "failed", "sorted"),
    slow(table, "table <- data.frame(mean = 1:3, sd = 4^-(1:3))", "failed", "`mean` is right"),
]


@pytest.mark.parametrize(("exercise", "source", "outcome", "words"), NOT_RIGHT)
def test_any_other_is_told_why_not(grade, exercise, source, outcome, words):
    result = grade(exercise, source)
    assert result.outcome == outcome, result.message
    assert words in f"{result.message} {result.diagnosis}"


@pytest.mark.parametrize(
    "source",
    [
        "rate_hat = 0\nfor x in y:\n    rate_hat += weight",
        slow("\nrate_hat <- 0\nfor (x in y) {\n  rate_hat <- rate_hat + weight\n}"),
    ],
)
def test_an_error_in_a_script_is_a_crash_at_its_line(grade, source):
    result = grade(rate_hat, source)
    assert (result.outcome, result.location.line) == ("crashed", 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "total = sum(y)\nn = len(y) - 1\nrate_hat = n / total",
        "\ns <- sum(y)\nn <- length(y) - 1\nrate_hat <- n / s",
    ],
)
def test_the_faulty_line_of_a_script_is_found(grade, source, monkeypatch):
    monkeypatch.setattr(pointing, "SLOWEST_LOADING", 2.0)
    result = grade(rate_hat, source)
    assert (result.outcome, result.location.line, result.line_is_faulty) == ("failed", 3, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "rate_hat = i = 0\nwhile rate_hat <= i:\n    i += 1\n    rate_hat *= 2.0",
        "rate_hat <- 0\nfor (i in 1:1e9) rate_hat <- rate_hat + mean(y)",
    ],
)
def test_a_script_that_cannot_finish_says_how_far_it_got(grade, source):
    result = grade(rate_hat, source, cpu_seconds=1)
    assert result.outcome == "timeout"
    assert re.search(r"after 1 s, and had got as far as i = [\d,]{3,}\.", result.message)


@pytest.mark.slow
def test_a_variable_of_another_name_is_found_by_its_value_or_by_the_instructor(grade):
    source = "m = y.mean()\nlam = 1 / m"
    found = grade(rate_hat, source)
    assert (found.outcome, found.binding.call, found.binding.found_by) == (
        "passed",
        "lam",
        "search",
    )
    assert grade(rate_hat, "m = y.mean()", call="1 / m").outcome == "passed"
    assert grade(rate_hat, "m = y.mean()", call="1 / mm").outcome == "ungraded"
    unsure = grade(draws, "x = -np.log(np.random.rand(3000))")
    assert unsure.outcome == "ungraded"
    assert "pass with `x` (" in unsure.doubt


@pytest.mark.parametrize("language", ["python", slow("r")])
def test_a_template_sets_the_inputs_and_is_missing_until_it_is_filled_in(grade, language):
    template = rate_hat.brief.template_in(language)
    assert "1.0, 2.0, 4.5" in template or "1, 2, 4.5" in template
    assert grade(rate_hat, template).outcome == "missing"
    filled = template.replace("...", "1 / np.mean(y)").replace("NULL", "1 / mean(y)")
    assert grade(rate_hat, filled).outcome == "passed"


def test_a_tolerance_that_right_answers_would_miss_by_chance_is_refused():
    with pytest.raises(ValueError, match="varies too much"):
        variable(rtol=0.01)(quarter_pi.solution).compile(1)
    variable(rtol=0.05)(quarter_pi.solution).compile(1)
    with pytest.raises(ValueError, match="not both"):
        variable(law=stats.norm(), rtol=0.1)


@pytest.mark.parametrize(("exercise", "digits"), [(posterior_mean, "0.66"), (quarter_pi, "0.78")])
def test_a_self_check_does_not_give_away_a_value_that_could_be_typed_in(exercise, digits):
    whole = exercise.compile(1)
    released, _ = whole.public.released(whole.private)
    for check, shows in (whole, True), (released, False):
        result = check.judge(LocalRunner(lambda **inputs: 0.25, None), None)
        assert (result.outcome, digits in repr(result)) == ("failed", shows)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "u = np.random.rand(3000)\nx = -np.log(u)\nu = np.random.rand(3000)\nx = 2 * u",
        "\nu <- runif(3000)\nx <- -log(u)\nu <- runif(3000)\nx <- 2 * u",
    ],
)
def test_a_value_is_found_though_its_name_is_used_again(grade, source):
    assert "pass with `x  # at line 3`" in grade(draws, source).doubt
    assert grade(draws, source, call="x  # at line 3").outcome == "passed"
    assert grade(draws, source, call="x").outcome == "failed"
    assert grade(draws, source, call="x  # at line 1").outcome == "ungraded"


@pytest.mark.slow
def test_an_exact_value_does_not_hide_the_estimate_beside_it(grade):
    source = "exact = np.pi / 4\ny = np.sqrt(1 - np.random.rand(9999) ** 2).mean()"
    result = grade(quarter_pi, source)
    assert result.outcome == "ungraded"
    assert "`y` (ada.py, line 3)" in result.doubt


@pytest.mark.slow
def test_the_exercises_name_may_serve_another_question_later(sandbox, tmp_path):
    (path := tmp_path / "ada.qmd").write_text(
        "# One\n```{python}\nposterior_mean = 2 / 3\n```\n"
        "# Two\n```{python}\nposterior_mean = 0.1\n```\n"
    )
    tasks = [Task(posterior_mean, 1, Limits())]
    [result] = Judge(Assignment("Test", tasks), seed=1).attempt_file(path, tasks, sandbox, {})
    assert (result.outcome, result.binding.call) == ("passed", "posterior_mean  # at line 3")
    assert "later heading" in result.doubt


def test_the_instructor_chooses_between_a_wrong_value_and_a_right_one_spelt_otherwise(grade):
    result = grade(posterior_mean, "posterior_mean = 7\nPosterior_Mean = (posterior_mean + 1) / 12")
    assert result.outcome == "ungraded"
    assert "`posterior_mean` does not pass, but `Posterior_Mean` may." in result.doubt
    assert not grade(posterior_mean, "posterior_mean = 2 / 3\nPosterior_Mean = 7").doubt


def test_a_value_that_is_too_slow_to_try_is_no_zero_and_is_waited_for_once(grade):
    source = "mean = 0\nwhile True: mean += 1\nhalf = mean / 2\nthird = mean / 3"
    result = grade(posterior_mean, source, cpu_seconds=0.3)
    assert result.outcome == "ungraded"
    assert result.doubt == "There was no time to try `mean` (ada.py, line 3). Bind what was meant."
