"""Makes each platform's autograder. Each returns what the instructor has to do next."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairdraw.assignment.instructor_code import try_solutions
from fairdraw.assignment.packing import absent_libraries
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import fresh_seed
from fairdraw.errors import InputError
from fairdraw.publish.platforms import contents
from fairdraw.publish.platforms.autograder import HOSTS, SETTINGS, Autograder, Platform
from fairdraw.publish.platforms.contents import Files, inside, public_bundle, script
from fairdraw.publish.wheel import zipped
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import ExerciseResult, Mark, Results, SubmissionResult
from fairdraw.reports.text import points

#: What the judge, the fork server and the libraries that they load may take of a platform's memory.
_OWN_MB = 400
_NOT_REACHED = (
    "The autograder failed before it could judge this, so it has no score yet."
    " Tell your instructor, who can see the cause in its log."
)


@dataclass(frozen=True)
class Export:
    platform: Platform
    assignment: Assignment
    out: Path
    #: The limits that are set on the platform.
    minutes: int
    memory_mb: int
    seed: int | None = None
    packages: Sequence[str] = ()
    included: Sequence[Path] = ()
    image: str | None = None
    trust_submissions: bool = False
    #: How many processes may compile at once.
    jobs: int = 1

    @property
    def requirements(self) -> list[str]:
        """What pip installs besides fairdraw: the assignment's packages, and those of --with."""
        return [*self.assignment.requirements, *self.packages]


def write_export(export: Export) -> list[str]:
    host = HOSTS[export.platform]
    least = host.spare_seconds // 60 + 1
    if not least <= export.minutes <= host.most_minutes:
        raise InputError(f"--minutes must be from {least} to {host.most_minutes} on {host.name}.")
    if export.image and export.platform != "prairielearn":
        raise InputError("--image is for PrairieLearn alone.")
    if export.assignment.at_grading is not None:
        raise InputError("a release has no solutions: export the instructor's assignment file.")
    make = {"gradescope": _gradescope, "prairielearn": _prairielearn, "classroom50": _classroom50}
    absent = absent_libraries(export.assignment, export.packages)
    advice = [f"{clause}. If answers need it, export again with --with." for clause in absent]
    return make[export.platform](export) + advice


def _gradescope(export: Export) -> list[str]:
    if export.out.suffix.lower() != ".zip":
        raise InputError(f"{export.out}: Gradescope takes a zip, so --out must end in .zip.")
    files = _private(export, _claim_out(export, SETTINGS))
    files |= contents.installer(export.requirements, export.assignment.r_packages)
    files["run_autograder"] = script("run_autograder")
    write_atomically(export.out, zipped(files))
    return [
        f"Wrote {export.out}. It holds the solutions and the seed, so keep it from students.",
        f"Upload it under Configure Autograder, with {_worth(export)} as the autograder's points.",
        f"It counts on a timeout of {export.minutes} minutes and {export.memory_mb:,} MB.",
        *_by_hand(export, "Enable manual grading, and add to the outline"),
    ]


def _prairielearn(export: Export) -> list[str]:
    out, assignment = export.out, export.assignment
    earlier_seed = _claim_out(export, f"tests/{SETTINGS}")
    info = contents.question_info(out / "info.json", assignment.title, export.image, export.minutes)
    image = contents.image_files(export.requirements, assignment.r_packages)
    files = inside("tests", _private(export, earlier_seed)) | inside("image", image)
    files |= {
        "info.json": info,
        "question.html": contents.question_page(out / "question.html", assignment),
    }
    _update(out, files, owned=["tests/course", "image"])
    name = json.loads(info)["externalGradingOptions"]["image"]
    return [
        f"Wrote the question {out}, which belongs in your course's questions/ folder.",
        "Its tests/ folder holds the solutions and the seed, so keep it from students.",
        "Build and push its image, which holds nothing of your own:",
        f"  docker build --platform linux/amd64 --tag {name} {out / 'image'}",
        f"  docker push {name}",
        f"In the assessment, give it {_worth(export)} as autoPoints.",
        *_by_hand(export, "Give it manualPoints for"),
    ]


def _classroom50(export: Export) -> list[str]:
    if export.seed is not None or export.included:
        raise InputError("Classroom 50's bundle is public, so it takes no --seed or --include.")
    _claim_out(export, SETTINGS)
    public, release, too_large = public_bundle(export.assignment, export.jobs)
    files = inside("release", release)
    files[SETTINGS] = _autograder(export, public, "release", seed=None).encoded()
    files["autograder.py"] = script("classroom50.py")
    files["requirements.txt"] = contents.one_a_line(export.requirements)
    _update(export.out, files, owned=["release"])
    return [
        f"Wrote {export.out}, which belongs in your classroom50 repository as"
        " CLASSROOM/autograders/ASSIGNMENT.",
        "It holds only what a release holds, so its scores are provisional:"
        " give the final ones with `fairdraw grade`.",
        *(f"Left for grading, in {id}: {what}" for id, what in (public.at_grading or {}).items()),
        *(f"The checks of {id} would take the bundle past its 10 MB." for id in too_large),
        *_by_hand(export, "Not in its score"),
    ]


def _private(export: Export, earlier_seed: int | None) -> Files:
    """The settings and the course's files, solutions and all."""
    seed = export.seed if export.seed is not None else earlier_seed
    if seed is None:
        seed = fresh_seed()
    try_solutions(export.assignment.exercises.values(), seed)
    sheet, course = contents.course_files(export.assignment, export.included)
    autograder = _autograder(export, export.assignment, sheet, seed)
    contents.try_elsewhere(autograder, course)
    return {SETTINGS: autograder.encoded()} | course


def _autograder(export: Export, graded: Assignment, name: str, seed: int | None) -> Autograder:
    return Autograder(
        platform=export.platform,
        assignment=name,
        seed=seed,
        seconds=60 * export.minutes - HOSTS[export.platform].spare_seconds,
        memory_mb=export.memory_mb - _OWN_MB,
        trust_submissions=export.trust_submissions,
        blank=_blank(graded, export.assignment.manual),
    )


def _blank(graded: Assignment, manual: Mapping[str, float]) -> Results:
    """The results that stand if the autograder gets no further."""
    unreached = [
        ExerciseResult(
            id=task.exercise.id,
            outcome="ungraded",
            score=None,
            max_score=task.points,
            message=_NOT_REACHED,
            grader_fault=True,
        )
        for task in graded.tasks
    ]
    marks = [Mark(item=item, score=None, max_score=worth) for item, worth in manual.items()]
    total = sum(task.points for task in graded.tasks)
    return Results(
        title=graded.title,
        seed=0,  # Results are rendered for students, so they never hold the true one.
        statements={id: exercise.brief.statement for id, exercise in graded.exercises.items()},
        submissions=[
            SubmissionResult(
                id="Your submission", score=None, max_score=total, exercises=unreached, marks=marks
            )
        ],
        at_grading=graded.at_grading,
    )


def _claim_out(export: Export, settings: str) -> int | None:
    """Refuse to overwrite anything but an earlier export, and give that one's seed.

    With the same seed, exporting again changes no verdict.
    """
    out = export.out
    is_zip = export.platform == "gradescope"
    if not out.exists() or (out.is_dir() and not is_zip and not any(out.iterdir())):
        return None
    try:
        earlier = json.loads(((zipfile.Path(out) if is_zip else out) / settings).read_bytes())
        if earlier["platform"] == export.platform:
            seed: int | None = earlier["seed"]
            return seed
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        pass
    raise InputError(
        f"{out}: it is not an earlier export for {HOSTS[export.platform].name}, and would be"
        " overwritten. Move it away, or choose another --out."
    )


def _update(out: Path, files: Files, owned: list[str]) -> None:
    """Write the files, and clear the `owned` folders of what an earlier export left there."""
    contents.write_files(out, files)
    for folder in owned:
        for path in list((out / folder).rglob("*")):
            if path.is_file() and path.relative_to(out).as_posix() not in files:
                path.unlink()


def _worth(export: Export) -> str:
    return points(sum(task.points for task in export.assignment.tasks))


def _by_hand(export: Export, advice: str) -> list[str]:
    """A line of advice that lists the items marked by hand, if there are any."""
    items = [f"{item} ({points(worth)})" for item, worth in export.assignment.manual.items()]
    return [f"{advice}: {', '.join(items)}."] if items else []
