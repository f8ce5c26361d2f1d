import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.sandbox.limits import Limits

CLEAN = """title = "Problème 1"
cpu_seconds = 2.5
[exercises]
sample_exponential = 2
sample_normal = { points = 1.5, cpu_seconds = 10 }
"""
ONE = "[exercises]\nsample_normal = 1"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" = ", "\N{NO-BREAK SPACE}= ").encode(),
        CLEAN.replace("title", "Title").replace("sample_n", "Sample_N").encode(),
        CLEAN.replace("= 2\n", '= "2"\n').encode(),
    ],
    ids=["clean", "windows", "utf-16", "pasted", "capitals", "quoted"],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (tmp_path / "assignment.toml").write_bytes(content)
    assignment = read_assignment(tmp_path)
    assert assignment.title == "Problème 1"
    assert [(task.exercise.id, task.points, task.limits) for task in assignment.tasks] == [
        ("sample_exponential", 2, Limits(2.5)),
        ("sample_normal", 1.5, Limits(10)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the key 'exercises' is missing"),
        ("[exercises", "not valid TOML"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("[exercises]", "[exercises] is empty"),
        ("[exercise]\nsample_normal = 1", "Did you mean 'exercises'?"),
        (f"cpu_second = 1\n{ONE}", "Did you mean 'cpu_seconds'?"),
        (f"cpu_seconds = 0\n{ONE}", "cpu_seconds: expected a number > 0"),
        (f"{ONE}\ncpu_seconds = 1", "must stand above the line [exercises]"),
        (f"{ONE}\nSample_Normal = 1", "lists 'sample_normal' twice"),
        ("[exercises]\nsample_normall = 1", "Did you mean 'sample_normal'?"),
        ("[exercises]\nsample_normal = -1", "points for sample_normal: expected a number >= 0"),
        ("[exercises]\nsample_normal = nan", "points for sample_normal"),
        ("[exercises]\nsample_normal = 'two'", "expected a number, got text"),
        ("[exercises.sample_normal]\npoint = 1", "Did you mean 'points'?"),
        ("[exercises.sample_normal]\ncpu_seconds = 1", "'points' is missing for sample_normal"),
        (f"data_files = ['../x.csv']\n{ONE}", "must lie inside the assignment's folder"),
        (f"data_files = ['a.tom']\n{ONE}", "Did you mean 'a.toml'?"),
        (f"packages = ['-e .']\n{ONE}", "'-e .' is not a name as pip takes it"),
        (f"r_packages = ['a; b']\n{ONE}", "'a; b' is not the name of a package"),
        (f"{ONE}\n[globals]\n'a b' = 1", "[globals]: "),
        (f"{ONE}\n[globals]\nday = 2025-01-01", "day holds a date"),
        (f"exercise_files = ['a.toml']\n{ONE}", "must be a .py file"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=r"a\.toml: ") as error:
        read_assignment(tmp_path / "a.toml")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef (", "own.py, line 2: SyntaxError"),
        ("x = 1\n1 / 0", "own.py, line 2: ZeroDivisionError"),
        ("import sys\nsys.exit()", "own.py, line 2: SystemExit"),
        (
            "import broken_neighbour",
            "own.py, line 1: SyntaxError: invalid syntax (broken_neighbour.py, line 3)",
        ),
        ("x = 1", "declares no exercise"),
    ],
)
def test_a_broken_exercise_file_is_blamed_by_its_line(tmp_path, monkeypatch, source, message):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "broken_neighbour.py").write_text("\n\ndef (")
    (tmp_path / "own.py").write_text(source)
    (tmp_path / "a.toml").write_text(f"exercise_files = ['own.py']\n{ONE}")
    with pytest.raises(InputError) as error:
        read_assignment(tmp_path / "a.toml")
    assert message in str(error.value)
