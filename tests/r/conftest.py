import shutil

import pytest

from fairdraw.course.catalogue import catalogue
from fairdraw.course.judge import Judge
from fairdraw.course.tasks import assignment_of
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
