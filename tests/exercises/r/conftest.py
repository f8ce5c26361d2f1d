import shutil

import pytest

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.tasks import assignment_of
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan


@pytest.fixture(scope="package")
def grade(require):
    """Grades one exercise of a file, as `fairdraw grade` would."""
    require(shutil.which("Rscript"), "R")
    with unconfined_plan({}) as bare, Sandbox(confine(bare, [])[0]) as sandbox:

        def grade(id, path):
            judge = Judge(assignment_of("", [catalogue()[id]]), seed=0)
            [result] = judge.grade_file("ada", path, sandbox).exercises
            return result

        yield grade
