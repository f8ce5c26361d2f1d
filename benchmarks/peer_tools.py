"""Installs Otter-Grader and nbgrader in an environment of their own, and sets each a course."""

import json
import os
import sqlite3
import subprocess
import textwrap
import venv
from contextlib import closing
from pathlib import Path

import nbformat
from nbformat import v4
from peer_class import IMPORTS, TESTS, Student
from platformdirs import user_cache_path

PEERS = user_cache_path("fairdraw") / "peers"
ENVIRONMENT = os.environ | {
    "PATH": f"{PEERS / 'bin'}{os.pathsep}{os.environ['PATH']}",
    "OPENBLAS_NUM_THREADS": "1",
}

Command = list[str | Path]
#: Whether each student passed each exercise.
Grades = dict[tuple[str, str], bool]


def install() -> str:
    """Returns the versions."""
    pip = [PEERS / "bin" / "python", "-m", "pip"]
    if not (PEERS / "ready").exists():
        venv.create(PEERS, with_pip=True, clear=True)
        run([*pip, "install", "otter-grader", "nbgrader", "ipykernel", "scipy"])
        # jsonschema imports it if it is there, which costs every kernel start a second.
        run([*pip, "uninstall", "--yes", "rfc3987-syntax"])
        (PEERS / "ready").touch()
    frozen = run([*pip, "freeze"]).split()
    return ", ".join(line for line in frozen if line.startswith(("otter", "nbgrader")))


def run(command: Command, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[:2]} failed: {done.stdout[-1000:]}{done.stderr[-2000:]}")
    return done.stdout


def write_notebook(path: Path, cells: list) -> None:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def plain_notebook(path: Path, student: Student) -> None:
    write_notebook(path, [v4.new_code_cell(code) for code in (IMPORTS, *student.code.values())])


class Nbgrader:
    def __init__(self, folder: Path, students: list[Student]) -> None:
        self.folder = folder
        cells = [v4.new_code_cell(IMPORTS)]
        for id, test in TESTS.items():
            cells += [_tagged("pass", f"{id}_answer"), _tagged(test, id, points=1)]
        write_notebook(folder / "source/ps1/answers.ipynb", cells)
        run(["nbgrader", "generate_assignment", "ps1"], folder)
        for student in students:
            cells = nbformat.read(folder / "release/ps1/answers.ipynb", 4).cells
            for cell, code in zip(cells[1::2], student.code.values(), strict=True):
                cell.source = code
            write_notebook(folder / f"submitted/{student.id}/ps1/answers.ipynb", cells)
        self.grade: Command = [
            "sh",
            "-ec",
            "nbgrader autograde ps1; nbgrader generate_feedback ps1",
        ]
        self.self_check: Command = [
            "nbgrader",
            "validate",
            f"submitted/{students[0].id}/ps1/answers.ipynb",
        ]

    def grades(self) -> Grades:
        query = """select a.student_id, c.name, g.auto_score from grade g
            join base_cell c on c.id = g.cell_id
            join submitted_notebook n on n.id = g.notebook_id
            join submitted_assignment a on a.id = n.assignment_id"""
        with closing(sqlite3.connect(self.folder / "gradebook.db")) as book:
            return {(student, id): score == 1 for student, id, score in book.execute(query)}


def _tagged(source: str, id: str, points: int = 0) -> nbformat.NotebookNode:
    tags = {"grade_id": id, "schema_version": 3, "task": False}
    tags |= {"grade": bool(points), "locked": bool(points), "solution": not points}
    return v4.new_code_cell(source, metadata={"nbgrader": tags | ({"points": 1} if points else {})})


# One process grades the whole share, with no container, which is Otter at its fastest.
_OTTER_LOOP = """\
import json, pathlib
from otter.api import grade_submission
[autograder] = pathlib.Path().glob("*.zip")
rows = []
for path in sorted(pathlib.Path("submitted").iterdir()):
    results = grade_submission(str(path), str(autograder), quiet=True).results
    rows += [(path.stem, id, test.score == 1) for id, test in results.items()]
pathlib.Path("grades.json").write_text(json.dumps(rows))
"""


class Otter:
    def __init__(self, folder: Path, students: list[Student]) -> None:
        self.folder = folder
        (folder / "tests").mkdir(parents=True)
        for id, test in TESTS.items():
            (folder / "tests" / f"{id}.py").write_text(
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {id!r}\n"
                f"@test_case(points=1)\ndef test({id}):\n{textwrap.indent(test, '    ')}"
            )
        run(["otter", "generate"], folder)
        for student in students:
            plain_notebook(folder / f"submitted/{student.id}.ipynb", student)
        self.grade: Command = ["python", "-c", _OTTER_LOOP]
        self.self_check: Command = ["otter", "check", f"submitted/{students[0].id}.ipynb"]

    def grades(self) -> Grades:
        rows = json.loads((self.folder / "grades.json").read_text())
        return {(student, id): passed for student, id, passed in rows}
