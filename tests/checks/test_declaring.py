"""An instructor's own exercises: hidden cases, custom checks, weights and provided code."""

import shutil

import msgspec
import numpy as np
import pytest

from fairdraw.errors import InputError
from fairdraw.grading.judging import task_keys
from fairdraw.judge.judge import Judge
from fairdraw.reports.text import explain

HALVE = '''
@deterministic(cases=[{"x": 3.0}], hidden=[{"x": -4321.5}]%s)
def halve(x):
    """Return half of x."""
    return x / 2
'''
RIGHT = "def halve(x): return x / 2"
ABSOLUTE = "def halve(x):\n    print(x)\n    return abs(x) / 2"
CHECKED = (
    HALVE % ""
    + '''
@halve.check(weight=0.25)
def takes_vectors(halve):
    """It halves each element of a vector."""
    assert list(halve(np.array([2.0, 4.0]))) == [1, 2], "other values"
'''
)


def shown(result):
    return msgspec.json.encode(msgspec.structs.replace(result, withheld=None)).decode()


def test_a_hidden_case_fails_an_answer_and_shows_only_to_the_instructor(course, grade):
    raising = "def halve(x):\n    assert x > 0, x\n    return x / 2"
    right, *wrong = grade(course("halve = 4", HALVE % ""), RIGHT, ABSOLUTE, raising)
    assert (right.score, right.withheld) == (4, None)
    assert [(result.outcome, result.score) for result in wrong] == [("failed", 0), ("crashed", 0)]
    for result in wrong:
        assert "4321" not in shown(result)
        assert "4321" in result.withheld.message


def test_the_instructor_may_show_hidden_cases(course, grade):
    [result] = grade(course("halve = 4", HALVE % "", "show_hidden = true"), ABSOLUTE)
    assert "halve(x=-4321.5)" in result.message


def test_weights_share_out_the_points(course, grade):
    only_negative = "def halve(x): return -abs(x) / 2"
    results = grade(course("halve = 4", HALVE % ", hidden_weight=0.25"), ABSOLUTE, only_negative)
    assert [result.score for result in results] == [3, 1]


def test_a_custom_check_earns_its_own_share(course, grade):
    scalar, first = "def halve(x): return float(x) / 2", "def halve(x): return np.min(x) / 2"
    right, crashed, failed = grade(course("halve = 4", CHECKED), RIGHT, scalar, first)
    assert [(r.outcome, r.score) for r in (right, crashed, failed)] == [
        ("passed", 4),
        ("crashed", 3),
        ("failed", 3),
    ]
    assert "It halves each element of a vector." in failed.message
    assert failed.call == "import numpy as np\n\nprint(halve(np.array([2.0, 4.0])))"


def test_a_custom_check_that_the_solution_fails_is_the_authors_error(course, grade):
    with pytest.raises(InputError, match=r"own.py, line 12: halve cannot be compiled"):
        grade(course("halve = 1", CHECKED.replace("[1, 2]", "[1, 3]")), RIGHT)


def test_hidden_cases_of_a_sampler_share_its_chance_of_a_false_alarm(course, grade):
    source = '''
    @sampler(cases=[{"sd": 1.0}], hidden=[{"sd": 2.5}], effect=0.1)
    def noise(sd, size, rng):
        """Normal draws."""
        return rng.normal(0, sd, size)
    '''
    assignment = course("noise = 1", source)
    parts = assignment.tasks[0].exercise.parts(1)
    checks = [part.compiled.public for part in parts]
    assert sum(c.schedule.alpha + c.pairing.alpha for c in checks) == pytest.approx(1e-6, abs=1e-15)
    answer = "def noise(sd, size, rng): return rng.normal(0, %s, size)"
    right, wrong = grade(assignment, answer % "sd", answer % "sd**2")
    assert (right.score, wrong.score, wrong.diagnosis, wrong.evidence) == (1, 0, None, [])
    assert "square of `sd`" in wrong.withheld.diagnosis


def test_students_import_the_code_that_they_were_given(course, grade):
    tools = "def half(x):\n    return x / 2\n"
    assignment = course("halve = 1", HALVE % "", 'data_files = ["tools.py"]', tools=tools)
    answers = [f"{line}\ndef halve(x): return {name}(x)" for line, name in _IMPORTS]
    assert [result.score for result in grade(assignment, *answers)] == [1, 1, 1]


_IMPORTS = [
    ("import tools", "tools.half"),
    ("from tools import half", "half"),
    ("from tools import *", "half"),
]


def test_a_failure_gives_a_call_that_runs(course, grade, capsys):
    answer = "def sample_exponential(scale, n, g): return -np.log(g.random(n)) * scale"
    [result] = grade(course("sample_exponential = 1"), answer)
    exec(f"{answer}\n{result.call}", {"np": np})
    assert capsys.readouterr().out
    assert result.call.splitlines()[-1] in explain(result)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ('cases=[{"y": 1}]', "gives (y), but needs (x)"),
        ('cases={"x": 1}', "must be a list of dictionaries"),
        ('cases=[{"x": 1}], hidden=[3]', "a case must be a dictionary"),
        ('cases=[{"x": 1}], hidden_weight=2', "stay below 1"),
        ('cases=[{"x": 1}], may_use=["uniforms"]', "Did you mean 'uniform'?"),
        ('cases=[{"x": {0: 0.5}}]', "`x` cannot be handed to a student"),
        ('cases=[{"x": range(3)}]', "`x` cannot be handed to a student"),
        ('cases=[{"x": 1}], rtol="1e-3"', "rtol must be a number from 0 up, not '1e-3'"),
        ('case=[{"x": 1}]', "unexpected keyword argument 'case'"),
        ('cases=[{"x": 1}]]', "SyntaxError"),
    ],
)
def test_a_faulty_declaration_is_reported_by_file_and_line_as_it_loads(course, options, words):
    source = f'\n@deterministic({options})\ndef halve(x):\n    "Halve."\n    return x / 2'
    with pytest.raises(InputError) as error:
        course("halve = 1", source)
    assert "own.py, line 4: " in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize("mark", ["@halve.mistake", '@deterministic(cases=[{"x": 1.0}])'])
def test_a_second_function_of_an_exercises_name_is_refused(course, mark):
    with pytest.raises(InputError, match=r"own.py, line 9: halve is already .* on line 5"):
        course("halve = 1", HALVE % "" + f'{mark}\ndef halve(x):\n    "Other."\n    return x')


def test_a_provided_function_has_no_global_for_a_default(course):
    with pytest.raises(InputError, match=r"own.py, line 4: .* lp uses 'S'"):
        course("halve = 1", "S = 2\n@provided\ndef lp(x, t=np.pi, *, s=S): return x" + HALVE % "")


def test_the_case_that_cannot_be_compiled_is_named_with_its_file(course):
    assignment = course("sample_exponential = { points = 1, hidden = [{ rate = -1 }] }")
    with pytest.raises(InputError, match=r"assignment.toml: .* sample_exponential\(rate=-1.0\)"):
        Judge(assignment, seed=1)


@pytest.mark.parametrize(
    ("options", "parameters"),
    [(', parameters = ["size", "rate"]', "n, rate"), ("", "n, rate, own=1, rng=None")],
)
def test_the_call_shown_fits_the_students_own_parameters(
    course, grade, options, parameters, capsys
):
    answer = f"def sample_exponential({parameters}): return -np.log(np.random.rand(n)) * rate"
    [result] = grade(course(f"sample_exponential = {{ points = 1{options} }}"), answer)
    exec(f"{answer}\n{result.call}", {"np": np})
    assert capsys.readouterr().out


def test_tex_that_python_would_garble_is_refused(course):
    with pytest.raises(InputError, match="begin it with r"):
        course("halve = 1", (HALVE % "").replace("half of x", r"$\frac{x}{2}$"))


def test_the_solutions_cannot_be_listed_as_data(course):
    with pytest.raises(InputError, match=r"would let students read own\.py"):
        course("halve = 1", HALVE % "", 'data_files = ["own.py"]')


def test_correcting_one_exercise_leaves_the_fingerprint_of_another(course):
    def fingerprints(source, helper="FACTOR = 2"):
        source = "import helpers\n" + source + (HALVE % "").replace("halve", "bisect")
        return task_keys(course("halve = 1\nbisect = 1", source, helpers=helper), seed=1)

    first = fingerprints(CHECKED)
    assert fingerprints(CHECKED + "# A comment.") == first
    for change in ("4321", "1234"), ("x / 2", "x * 0.5"), ("other values", "wrong"):
        halve, bisect = fingerprints(CHECKED.replace(*change))
        assert (halve != first[0], bisect) == (True, first[1])
    assert not set(fingerprints(CHECKED, "FACTOR = 3")) & set(first)


def test_a_custom_check_may_return_its_verdict_and_rely_on_defaults(course, grade):
    source = """
    @deterministic(cases=[{"x": 3.0, "by": 2.0}])
    def divide(x, by=4.0):
        "Divide x."
        return x / by

    @divide.check
    def quarters(divide):
        "It divides by 4."
        return divide(1.0) == 0.25
    """
    answers = "def divide(x, by): return x / by", "def divide(x, by): return x / 2"
    assert [result.score for result in grade(course("divide = 1", source), *answers)] == [1, 0]


def test_a_lone_number_may_stand_for_a_draw_of_length_one(course, grade):
    source = """
    @sampler(summary=lambda times: {"the count": len(times)}, effect=0.2)
    def arrivals(rng):
        "One or two uniforms."
        return rng.random(rng.integers(1, 3))
    """
    answer = "def arrivals(rng): return rng.random() if rng.random() < 0.5 else rng.random(2)"
    assert grade(course("arrivals = 1", source), answer)[0].outcome == "passed"


def test_a_custom_check_may_expect_an_error(course, grade):
    source = """
    import pytest

    @deterministic(cases=[{"x": 4.0}])
    def root(x):
        "The square root. Refuse a negative x."
        if x < 0:
            raise ValueError("negative")
        return x**0.5

    @root.check
    def refuses(root):
        "It raises ValueError for a negative x."
        with pytest.raises(ValueError):
            root(-1.0)
    """
    bodies = "__import__('math').sqrt(x)", "abs(x) ** 0.5", "{4.0: 2}[x]"
    results = grade(course("root = 1", source), *(f"def root(x): return {b}" for b in bodies))
    assert [result.outcome for result in results] == ["passed", "failed", "crashed"]


def test_a_custom_check_takes_a_column_for_a_vector(course, grade):
    column = "def halve(x): return np.reshape(x, (-1, 1)) / 2"
    source = CHECKED.replace(
        "list(halve(np.array([2.0, 4.0]))) == [1, 2]",
        "np.allclose(halve(np.array([2.0, 4.0])), [1, 2])",
    )
    assert grade(course("halve = 4", source), column)[0].score == 4


def test_an_r_answer_sources_the_script_that_it_was_given(course, sandbox, tmp_path, require):
    require(shutil.which("Rscript"), "R")
    (tmp_path / "course").mkdir()
    (tmp_path / "course" / "given.R").write_text("half <- function(x) x / 2")
    (tmp_path / "work.R").write_text('source("given.R")\nhalve <- function(x) half(x)')
    judge = Judge(course("halve = 1", HALVE % "", 'data_files = ["given.R"]'), seed=1)
    assert judge.grade_file("work", tmp_path / "work.R", sandbox).score == 1


def test_named_results_pass_in_any_order_and_letter_case(course, grade):
    source = '''
        @deterministic(cases=[{"x": [1.0, 4.0, 2.0]}], returns=("mean", "sd"))
        def summarise(x):
            """Return the mean and the sd of `x`."""
            return np.mean(x), np.std(x)
        '''
    head = "from collections import namedtuple\ndef summarise(x): return "
    results = grade(
        course("summarise = 1", source),
        head + "{'SD': np.std(x), 'n': 3, 'Mean': np.mean(x)}",
        head + "namedtuple('Fit', 'sd mean')(np.std(x), np.mean(x))",
        head + "namedtuple('Fit', 's m')(np.std(x), np.mean(x))",
        head + "{'sd': np.mean(x), 'mean': np.std(x)}",
    )
    assert [result.score for result in results] == [1, 1, 1, 0]


def test_a_mistake_names_only_the_arguments_that_it_uses(course, grade):
    source = '''
        @deterministic(cases=[{"a": 2.0, "b": 3.0, "c": 5.0}])
        def total(a, b, c):
            """Add up."""
            return a + b + c

        @total.mistake
        def last(c):
            """Only the last."""
            return c

        @total.mistake
        def negated(a, **rest):
            """A sign."""
            return total(a=-a, **rest)
        '''
    answers = [f"def total(a, b, c): return {value}" for value in ("c", "b + c - a")]
    results = grade(course("total = 1", source), *answers)
    assert [result.diagnosis for result in results] == ["Only the last.", "A sign."]
