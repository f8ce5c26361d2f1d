"""A release checks what it can, and gives nothing away."""

import pickle
import struct
import zipfile
import zlib
from functools import cache, partial

import numpy as np
import pytest
from scipy import special

from fairdraw.assignment import pickling
from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.publish.bundle import write_bundle
from fairdraw.publish.platforms.contents import public_bundle
from fairdraw.publish.release import release

SOURCE = '''
import helpers

def _secret_formula(x):
    return x * 31.25 + helpers.offset(x)

@deterministic(cases=[{"x": 3.0}], hidden=[{"x": -4321.5}], %s)
def stretch(x):
    """Stretch x."""
    return _secret_formula(x) - _secret_formula(0.0)

@stretch.mistake
def unshifted(x):
    """You forgot to subtract."""
    return _secret_formula(x) + 0 * np.cos(x)
'''
HELPERS = "def offset(x):\n    return 77.125\n\ndef rounded(v, x):\n    return round(float(v))\n"


def all_bytes(folder):
    """Everything in a release but its wheel, uncompressed."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".whl"]
    return b"".join(
        zlib.decompress(p.read_bytes()) if p.suffix == ".checks" else p.read_bytes() for p in files
    )


def test_a_release_holds_no_secret_and_still_names_mistakes(course, grade, tmp_path):
    assignment = course("stretch = 2", SOURCE % "compare=helpers.rounded", helpers=HELPERS)
    bundle = release(assignment, out := tmp_path / "out", "python", jobs=1).bundle
    assert (bundle.at_grading, bundle.functions) == ({"stretch": "hidden checks"}, ["rounded"])
    held = all_bytes(out)
    assert b"round(float(v))" in held
    hidden = [struct.pack(f"{order}d", -4321.5) for order in "<>"]
    for secret in b"_secret_formula", b"31.25", b"77.125", b"4321", b"np.cos", *hidden:
        assert secret not in held
    names = zipfile.ZipFile(next(out.glob(".fairdraw/*.whl"))).namelist()
    assert not [name for name in names if "/exercises/" in name or "/reference/" in name]

    answer = "def stretch(x): return 31.25 * x + %s"
    right, wrong = grade(read_assignment(out), answer % 0, answer % 77.125)
    assert (right.score, wrong.diagnosis) == (2, "You forgot to subtract.")


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("compare=lambda v, x: v - _secret_formula(x)", "it needs _secret_formula"),
        ("compare=lambda v, x: v - helpers.offset(x)", "it needs offset"),
        ("compare=lambda v, x: v + len(__file__)", "looks beside its own file"),
        ("compare=lambda v, x: v - stretch(x)", "it calls the solution of stretch"),
        ("compare=lambda v, x: v - unshifted(x)", "it needs the mistake unshifted"),
    ],
)
def test_a_check_that_needs_a_secret_is_left_for_grading(course, tmp_path, option, reason):
    assignment = course("stretch = 2", SOURCE % option, helpers=HELPERS)
    bundle = write_bundle(assignment, tmp_path / "out")
    assert (bundle.checked, bundle.at_grading) == ([], {"stretch": "everything"})
    assert reason in bundle.reasons[0]


@pytest.mark.parametrize(
    ("mark", "function", "is_released"),
    [
        ("", "mystery", False),
        ("@provided", "mystery", True),
        ("@public", "mystery", True),
        ("", "np.log", True),
    ],
)
def test_a_function_in_a_case_is_secret_unless_marked(
    course, tmp_path, mark, function, is_released
):
    source = f'''
    {mark}
    def mystery(x):
        return 17.5 * x

    @deterministic(cases=[lambda rng: {{"f": {function}}}])
    def at_two(f):
        """Evaluate f at 2."""
        return f(2.0)
    '''
    assert bool(write_bundle(course("at_two = 1", source), tmp_path / "out").checked) == is_released


def test_a_solution_copied_into_a_data_file_stops_the_release(course, tmp_path):
    notes = "def mine(x):\n  return _secret_formula( x ) - _secret_formula(0.0)\n"
    settings = 'data_files = ["notes.py"]'
    assignment = course("stretch = 2", SOURCE % "", settings, helpers=HELPERS, notes=notes)
    with pytest.raises(InputError, match=r"notes\.py would give away the solution of stretch"):
        release(assignment, tmp_path / "out", "python", jobs=1)
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match=r"notes\.py would give away the solution of stretch"):
        public_bundle(assignment, jobs=1)


def test_a_solution_that_fails_its_own_law_stops_the_release(course, tmp_path):
    source = '''
    from scipy import stats

    @sampler(law=stats.norm, effect=0.1)
    def noise(size, rng):
        """Standard normals."""
        return rng.random(size)
    '''
    with pytest.raises(InputError, match="the solution of noise does not pass"):
        release(course("noise = 1", source), tmp_path / "out", "python", jobs=1)


@pytest.mark.parametrize(
    ("data", "hidden"),
    [
        ("[[1.0, 4.0], [31337.5]]", '{"x": DATA[1]}'),
        ("{0: [1.0, 4.0], 1: [31337.5]}", 'lambda rng: {"x": DATA[1]}'),
        ("np.array([[1.0], [31337.5]])", '{"x": DATA[1]}'),
        ("[[1.0], 2.0, 31337.5]", '{"x": DATA[1:]}'),
        ("[[1.0], 2.0, 31337.5]", '{"x": np.array(DATA[:0:-1])}'),
    ],
)
def test_a_check_takes_neither_hidden_values_nor_missing_files_along(
    course, tmp_path, data, hidden
):
    source = f"""
    DATA = {data}
    SHOWN = DATA[0]

    @deterministic(cases=[{{"x": SHOWN}}], hidden=[{hidden}, {{"x": SHOWN}}])
    def total(x):
        "The sum."
        return sum(x)
    """
    reads = [f"np.loadtxt('{name}.txt')" for name in ("given", "private")]
    for number, x in enumerate(["DATA[0]", "SHOWN", *reads]):
        source += f"\n    @total.check\n    def c{number}(f):\n        'Positive.'\n"
        source += f"        assert f({x}) > 0\n"
    (tmp_path / "course").mkdir()
    for name in "given", "private":
        (tmp_path / "course" / f"{name}.txt").write_text("1 2")
    assignment = course("total = 1", source, 'data_files = ["given.txt"]')
    bundle = write_bundle(assignment, out := tmp_path / "out")
    assert bundle.functions == ["c1", "c2"]
    assert "c0 is left out, as c0 uses DATA, which is not marked public" in bundle.reasons[0]
    assert "private.txt" in bundle.reasons[1]
    assert not any(struct.pack(f"{order}d", 31337.5) in all_bytes(out) for order in "<>")


@pytest.mark.parametrize(
    ("preamble", "default", "x", "refused"),
    [
        ("", "0", "SECRET", "SECRET"),
        ("", "SECRET", "k", "SECRET"),
        ("", "-SECRET", "-k", "SECRET"),
        ("import helpers", "0", "helpers.Y", "Y"),
        ("N = public(3)\nM = 3", "0", "M", "M"),
        ("LAW = stats.norm(SECRET)", "0", "LAW.mean()", "LAW"),
        ("mean = stats.norm(SECRET).mean", "0", "mean()", "mean"),
        ("def one(): return 1", "0", "one()", "one"),
        ("@public\ndef one(): return SECRET", "0", "one()", "SECRET"),
        ("FS = public([lambda: SECRET])", "0", "FS[0]()", "SECRET"),
        ("def make(c): return lambda: c()\none = public(make(lambda: 1))", "0", "one()", "c"),
        ("", "np.pi / 2", "k", None),
        ("N = public(3)\nM = 3", "N", "N * k", None),
        ("GRID = public(np.ones(2))", "0", "GRID[0]", None),
        (
            "from math import pi, sqrt\nfrom scipy.stats import norm",
            "0",
            "sqrt(norm.cdf(pi))",
            None,
        ),
        ("@public\n@functools.cache\ndef one(): return 1", "0", "one()", None),
        ("def make(c): return public(lambda: c)\none = make(1)", "0", "one()", None),
        ("from kit import N, one", "0", "N * one()", None),
    ],
)
def test_a_check_goes_out_only_if_all_that_it_uses_is_public(
    course, tmp_path, preamble, default, x, refused
):
    source = f"""import functools\nfrom scipy import stats\nSECRET = 73.125\n{preamble}
@deterministic(cases=[{{"x": 2.0}}], hidden=[{{"x": SECRET}}])
def halve(x):
    "Half of x."
    return x / 2
def is_positive(f, k={default}):
    return f({x}) > 0
public(is_positive)
@halve.check
def sign(f):
    "It is positive."
    return is_positive(f)
"""
    files = {"helpers": "Y = 73.125", "kit": "N = 2\ndef one(): return N - 1"}
    assignment = course("halve = 1", source, 'data_files = ["kit.py"]', **files)
    bundle = write_bundle(assignment, out := tmp_path / "out")
    assert ("sign" in bundle.functions) == (not refused)
    assert not refused or f"uses {refused}, which is not marked public" in bundle.reasons[0]
    assert struct.pack(">d", 73.125) not in all_bytes(out)


@pytest.mark.parametrize(
    ("compare", "reason"),
    [
        ("rounded", "rounded, which the solution of halve calls"),
        ("public(rounded)", None),
        ("functools.partial(scaled, by=73.125)", "partial"),
        ("public(functools.partial(scaled, by=2))", None),
    ],
)
def test_what_a_check_is_handed_may_need_a_mark_too(course, tmp_path, compare, reason):
    source = f"""
    import functools
    def rounded(v, x): return round(float(v), 2)
    def scaled(v, x, by): return v * by

    @deterministic(cases=[{{"x": 2.0}}], compare={compare})
    def halve(x):
        "Half of x."
        return rounded(x / 2, x)
    """
    bundle = write_bundle(course("halve = 1", source), tmp_path / "out")
    assert bundle.checked == ([] if reason else ["halve"])
    assert not reason or reason in bundle.reasons[0]


def test_a_release_carries_the_assignments_rules(course, tmp_path):
    settings = """exact_names = true\npackages = ["scikit-learn>=1"]\nr_packages = ["MASS", "stats"]
    globals = { y = [1, 2.5], prior = { sd = 3 }, names = ["a"], ragged = [[1], [2, 3]] }"""
    assignment = course("lcg = 1", settings=settings)
    release(assignment, out := tmp_path / "out", "python", jobs=1)
    for each in assignment, read_assignment(out):
        assert each.exact_names
        assert {"sklearn", "numpy", "math"} <= each.packages.allowed_in_python()
        assert "statsmodels" not in each.packages.allowed_in_python()
        values = each.exercises["lcg"].brief.globals
        assert (values["y"].tolist(), values["prior"]) == ([1, 2.5], {"sd": 3})
        assert (values["names"], len(values["ragged"][1])) == (["a"], 2)
    assert (out / "requirements.txt").read_text().splitlines()[1:] == ["scikit-learn>=1"]
    assert assignment.tasks[0].fingerprint != course("lcg = 1").tasks[0].fingerprint


def test_what_an_extreme_case_shows_is_no_secret(course, tmp_path):
    source = """
    W = [0.25, 0.75]

    @deterministic(
        cases=[{"x": 1.0, "w": [1.0]}], extreme=[{"x": 1e300, "w": W}], hidden=[{"x": 4.0, "w": W}]
    )
    def total(x, w):
        "The weighted sum."
        return x * sum(w)
    """
    assert write_bundle(course("total = 1", source), tmp_path / "out").checked == ["total"]


def test_releasing_again_overwrites_no_edit(course, tmp_path):
    again = partial(release, out=(out := tmp_path / "out"), language="python", jobs=1)
    again(course("lcg = 1\nadam = 1"))
    (out / "README.md").write_text("Mine")
    assert again(course("lcg = 2"))[1] == ["README.md"]
    assert (out / "README.md").read_text() == "Mine"
    assert [path.stem for path in out.glob(".fairdraw/*.checks")] == ["lcg"]
    (out / "answers.py").write_text("solved = True")
    with pytest.raises(InputError, match=r"answers\.py: it was edited"):
        again(course("lcg = 2"))
    with pytest.raises(InputError, match="holds other files"):
        again(course("lcg = 2"), out=tmp_path / "course")


@cache
def _factorial(n, base=1):
    return n * _factorial(n - 1) if n else base


def test_functions_travel_as_source_with_what_they_refer_to():
    scale, pair = np.array([2.0]), (lambda x: x + 1, lambda x: lambda y: x * y)
    functions = [*pair, lambda n: special.gamma(n + 1) * scale / _factorial(n)]
    plus, times, ratio = pickle.loads(pickling.dumps(functions))
    assert (plus(1), times(2)(3), ratio(4).tolist()) == (2, 6, [2.0])
    assert plus.__module__ != __name__


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        ("", "from helpers import offset; return offset(x)"),
        ("each = np.vectorize(helpers.offset)", "return each(x)"),
        ("class Model:\n    def at(self, x): return helpers.offset(x)", "return Model().at(x)"),
        ("def inner(x, f=helpers.offset): return f(x)", "return inner(x)"),
    ],
)
def test_a_helper_is_secret_however_the_solution_reaches_it(course, tmp_path, preamble, body):
    source = f"""import helpers\n{preamble}
@deterministic(cases=[{{"x": 3.0}}], compare=lambda v, x: v - helpers.offset(x))
def shifted(x):
    "Shift x."
    {body}
"""
    bundle = write_bundle(course("shifted = 1", source, helpers=HELPERS), tmp_path / "out")
    assert "it needs offset" in bundle.reasons[0]
