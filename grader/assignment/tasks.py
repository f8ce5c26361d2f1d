"""An assignment, and each exercise as the assignment sets it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from fairdraw.assignment.catalogue import find, installed_code
from fairdraw.assignment.dependencies import digest_of, source_digest
from fairdraw.assignment.imported.libraries import packages_for
from fairdraw.assignment.instructor_code import exercise_file, solution_in_document
from fairdraw.assignment.packages import BASE_R, STUDENT_MODULES, Packages, modules_of
from fairdraw.checks.compiled import Checkable
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.imported import ImportedQuestion, TestSuite
from fairdraw.errors import InputError
from fairdraw.sandbox.conversions import modules_for
from fairdraw.sandbox.limits import Limits
from fairdraw.submissions.files import File
from fairdraw.submissions.program import Language
from fairdraw.submissions.submission import Submission, read_submission
from fairdraw.submissions.text import decode

#: A release keeps its checks in this folder.
BUNDLE = ".fairdraw"


@dataclass(frozen=True)
class Task:
    exercise: Checkable
    points: float = 1.0
    limits: Limits = field(default_factory=Limits)
    #: Whether students' feedback may show the hidden cases.
    show_hidden: bool = False
    #: What the assignment overrides, and its rules for every exercise, as text.
    overrides: str = ""
    #: Whether to look for the faulty line of an answer that fails.
    find_lines: bool = True

    @property
    def declared(self) -> Exercise:
        """The exercise with its solution, which a release does not have."""
        exercise = self.exercise.declaration()
        if not isinstance(exercise, Exercise):
            raise InputError("a release has no solutions: use the instructor's assignment file.")
        return exercise

    @cached_property
    def fingerprint(self) -> str:
        """All that decides this task's results, but the seed, the points and other files."""
        is_own = isinstance(self.exercise, Exercise) and exercise_file(self.exercise)
        source = source_digest(self.declared.solution) if is_own else ""
        if solution := solution_in_document(self.exercise):
            source = solution.fingerprint
        if isinstance(self.exercise, ImportedQuestion):
            source = self.exercise.suite.digest
        settings = self.exercise.id, self.limits, self.show_hidden, self.overrides, self.find_lines
        return f"{installed_code()} {source} {settings}"


@dataclass(frozen=True)
class Assignment:
    title: str
    tasks: list[Task]
    #: Files that students' code may read, by the name that it opens them with.
    data_files: dict[str, Path] = field(default_factory=dict)
    #: The assignment file and its exercise files.
    sources: list[Path] = field(default_factory=list)
    #: The points for each item that the instructor marks by hand.
    manual: dict[str, float] = field(default_factory=dict)
    #: In a release: what is checked only at grading, by exercise.
    at_grading: dict[str, str] | None = None
    #: Whether an answer counts only under its exercise's name, and is not searched for.
    exact_names: bool = False
    #: What students' code may import. None if the assignment does not say.
    packages: Packages | None = None
    #: What students are asked, for each item under `manual` that says.
    prompts: dict[str, str] = field(default_factory=dict)
    #: The lecturer's own document, which students get without its solutions.
    document: Path | None = None
    #: The functions and questions that the document is known to hold. None if that is not kept.
    seen: list[str] | None = None
    #: When the reading of its files began.
    read_at: float = field(default=0.0, compare=False)

    @property
    def exercises(self) -> dict[str, Checkable]:
        return {task.exercise.id: task.exercise for task in self.tasks}

    @property
    def suites(self) -> list[TestSuite]:
        """The notebooks whose tests it has from Otter or nbgrader."""
        imported = [e for e in self.exercises.values() if isinstance(e, ImportedQuestion)]
        return list({question.suite.name: question.suite for question in imported}.values())

    @property
    def imported(self) -> list[str]:
        """The exercises that those tests grade."""
        return [id for id, each in self.exercises.items() if isinstance(each, ImportedQuestion)]

    def without_imported(self) -> "Assignment":
        """The assignment with only those exercises that have a solution of their own."""
        tasks = [task for task in self.tasks if not isinstance(task.exercise, ImportedQuestion)]
        return replace(self, tasks=tasks)

    @property
    def unchecked(self) -> dict[str, str]:
        """What each exercise's statement asks, and no check enforces."""
        return {id: e.brief.unchecked for id, e in self.exercises.items() if e.brief.unchecked}

    @property
    def requirements(self) -> tuple[str, ...]:
        """The Python packages that answers need, as pip takes them."""
        declared = with_packages_of(self.tasks, (self.packages and self.packages.python) or ())
        return tuple(dict.fromkeys([*declared, *self._notebook_packages("python")]))

    @property
    def r_packages(self) -> tuple[str, ...]:
        """The R packages that answers need, and that are not part of R itself."""
        declared = (self.packages and self.packages.r) or ()
        needed = dict.fromkeys([*declared, *self._notebook_packages("r")])
        return tuple(package for package in needed if package not in BASE_R)

    def _notebook_packages(self, language: Language) -> list[str]:
        suites = [suite for suite in self.suites if suite.language == language]
        return [package for suite in suites for package in packages_for(suite, self.data_files)]

    @cached_property
    def python_files(self) -> dict[str, str]:
        """The text of the Python files among the data files, which students' code may import."""
        files = self.data_files.items()
        return {name: decode(path.read_bytes()) for name, path in files if name.endswith(".py")}

    def data_digests(self) -> list[tuple[str, bytes]]:
        """Each data file's name, with a digest of what it holds now."""
        return [(name, digest_of(path)) for name, path in self.data_files.items()]

    def read(self, path: Path, *, own: bool = False) -> Submission:
        """A submission, with the data files, which it may read, import or `source`."""
        handouts = [
            File(name, file.stat().st_size, file.read_bytes)
            for name, file in self.data_files.items()
        ]
        return read_submission(path, own=own, handouts=handouts)

    def only(self, ids: Iterable[str]) -> "Assignment":
        """The assignment with just these exercises."""
        left = self.at_grading or {}
        ids = list(ids)
        chosen = [find(id, self.exercises) for id in ids if id in self.exercises or id not in left]
        kept = {*ids, *(exercise.id for exercise in chosen)}
        return replace(
            self,
            tasks=[task for task in self.tasks if task.exercise in chosen],
            at_grading=self.at_grading and {id: left[id] for id in left if id in kept},
        )


def with_packages_of(tasks: Iterable[Task], declared: Iterable[str]) -> list[str]:
    """The declared Python packages, and the others that the tasks' arguments are made with."""
    packages = list(declared)
    conversions = [each for task in tasks for each in task.exercise.brief.conversions.values()]
    needed = {module.partition(".")[0] for module in modules_for(conversions)} - STUDENT_MODULES
    if not needed:  # Listing the installed packages takes a while.
        return packages
    return packages + sorted(needed.difference(*map(modules_of, packages)))


def assignment_of(title: str, exercises: Iterable[Checkable]) -> Assignment:
    return Assignment(title, [Task(exercise) for exercise in exercises])
