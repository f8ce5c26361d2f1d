"""A correct function keeps its full marks, whatever surrounds it."""

import io
import json
import zipfile

import pytest

RIGHT = """import numpy as np

def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate
"""


def assert_passes(results):
    assert (results[0].outcome, results[0].score) == ("passed", 1), results[0].message


@pytest.mark.parametrize(
    ("top", "uniforms"),
    [
        ("", "np.random.rand(size)"),
        ("np.random.seed(0)", "np.random.uniform(size=size)"),
        ("import random; random.seed(0)", "[random.random() for _ in range(size)]"),
        ("from scipy import stats", "stats.uniform.rvs(size=size)"),
        ("", "np.random.default_rng().random(size)"),
        ("own = np.random.default_rng(1)", "own.random(size)"),
        ("own = np.random.RandomState(1)", "own.rand(size)"),
    ],
)
def test_any_source_of_uniforms(grade, top, uniforms):
    function = f"def sample_exponential(rate, size): return -np.log({uniforms}) / rate"
    assert_passes(grade(f"import numpy as np\n{top}\n{function}"))


@pytest.mark.parametrize(
    "parameters", ["lam, n", "n, lam=1, *, rate", "lam, n=1, seed=42, plot=False"]
)
def test_renamed_reordered_and_optional_parameters(grade, parameters):
    rate = "rate" if "rate" in parameters else "lam"
    function = f"def sample_exponential({parameters}): return -np.log(np.random.rand(n)) / {rate}"
    assert_passes(grade(f"import numpy as np\n{function}"))


@pytest.mark.parametrize(
    "form",
    [
        "x.tolist()",
        "tuple(x)",
        "pd.Series(x)",
        "pd.DataFrame(x)",
        "x[:, None]",
        "x[None]",
        "x.astype('f4')",
        "(v for v in x)",
        "[np.array(v) for v in x]",
        "x[0] if size == 1 else x",
    ],
)
def test_any_container(grade, form):
    source = RIGHT.replace("return", "x =") + f"    return {form}\nimport pandas as pd"
    assert_passes(grade(source))


@pytest.mark.parametrize(
    "form", ["float(total)", "np.array(total)", "[total]", "np.array([[total]])"]
)
def test_any_form_of_a_number(grade, form):
    source = f"""import numpy as np
def logistic_log_likelihood(theta, X, y):
    total = -np.logaddexp(0, (1 - 2 * y) * (X @ theta)).sum()
    return {form}
"""
    assert grade(source)[1].outcome == "passed"


def test_only_what_the_function_needs_is_run(grade):
    top = """
import matplotlib.pyplot as plt, a_missing_package
name = input()
table = np.loadtxt("/Users/ada/missing.csv")
long = [sample_exponential(1, 10**9, np.random) for _ in range(10**9)]
plt.hist(long); plt.show(); print(long)
"""
    assert_passes(grade(RIGHT + top))


def test_what_it_needs_is_kept_wherever_it_stands(grade):
    main = """import functools, numpy as np
from helpers import Inverter
SIGNS = {}
for key in "ab":
    SIGNS[key] = -1
def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs): return function(*args, **kwargs)
    return wrapper
def sample_exponential(rate, size, rng): return 0
@logged
def sample_exponential(rate, size, rng): return later(rng.random(size)) / rate
def later(u): return SIGNS["b"] * Inverter()(u)
"""
    helpers = """import numpy as np
ONE = np.loadtxt("data/one.txt")
class Inverter:
    def __call__(self, u): return ONE * np.log(u)
while True: pass
"""
    assert_passes(grade({"main.py": main, "helpers.py": helpers, "data/one.txt": "1"}))


def test_magics_and_broken_cells_elsewhere(grade):
    cells = [
        "!pip install numpy\n%matplotlib inline\nfrom google.colab import drive\nnp.log?",
        "def broken(:",
        "while True: pass",
        "%%time\n" + RIGHT,
        "import os; os._exit(1)",
    ]
    assert_passes(grade(cells))


def test_a_damaged_notebook(grade):
    cell = {
        "cell_type": "code",
        "id": "same",
        "source": RIGHT,
        "outputs": [{"text": "x" * 50_000_000}],
    }
    notebook = {"nbformat": 4, "metadata": {"kernelspec": {"name": "mine"}}, "cells": [cell]}
    notebook["cells"].append({**cell, "outputs": None, "metadata": 3})
    assert_passes(grade(json.dumps(notebook), "ada.ipynb"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding(grade, encoding):
    source = "# Déjà écrit à la main, très simple.\n" + RIGHT.replace("rate", "fréquence")
    assert_passes(grade(source.replace("\n", "\r\n").encode(encoding), "Zoë.py"))


def test_a_zip_with_a_systems_files(grade):
    wrong, content = RIGHT.replace("/", "*"), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("hw/ANSWERS.PY", RIGHT)
        archive.writestr("hw/report.pdf", "%PDF")
        for name in "__MACOSX/hw/._a.py", "hw/.ipynb_checkpoints/a.py", "hw/.venv/lib/a.py":
            archive.writestr(name, wrong)
    assert_passes(grade(content.getvalue(), "ada.ZIP"))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.Rmd", "Text\n\n```{python}\n@```\n"),
        ("a.qmd", "```{python}\n@```\n"),
        ("a.py", "# %%\n@"),
    ],
)
def test_documents(grade, name, form):
    assert_passes(grade(form.replace("@", RIGHT), name))


def test_files_warnings_and_progress_bars(grade):
    source = """import tempfile, warnings, numpy as np
from tqdm import tqdm
def sample_exponential(rate, size, rng):
    warnings.warn("careful")
    print("drawing")
    with tempfile.TemporaryFile() as file:
        np.save(file, [rng.random() for _ in tqdm(range(size))])
        file.seek(0)
        return -np.log(np.load(file)) / rate
"""
    results = grade(source)
    assert_passes(results)
    assert results[0].output.startswith("drawing\n")


def test_a_needed_statement_that_fails_is_noted(grade):
    results = grade(
        ["np = __import__('absent')", "try: np\nexcept NameError: import numpy as np", RIGHT[19:]]
    )
    assert_passes(results)
    assert any("cell 1, line 1" in note and "absent" in note for note in results[0].notes)


def test_a_pass_that_time_cuts_short_is_flagged(grade):
    slow = RIGHT.replace(
        "    return", "    seen[0] += size\n    time.sleep(99 * (seen[0] > 20_000))\n    return"
    )
    slow = slow.replace("rng.random", "rng.spawn(1)[0].random")  # So that it does not pair.
    [result, _] = grade(f"import time\nseen = [0]\n{slow}", cpu_seconds=0.7)
    assert (result.outcome, result.cut_short, result.score) == ("passed", True, 1)
    assert result.draws <= 20_000
