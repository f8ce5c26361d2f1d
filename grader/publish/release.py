"""Builds a starter repository aside, verifies it, and only then puts it in place."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fairdraw.assignment import cache
from fairdraw.assignment.helpers import longest_first
from fairdraw.assignment.released import read_release
from fairdraw.assignment.tasks import BUNDLE, Assignment
from fairdraw.checks.seeds import PUBLIC_SEED
from fairdraw.errors import InputError
from fairdraw.judge.audit.stand_ins import program_of, stand_in_plan, under_its_own_rules
from fairdraw.judge.judge import Judge
from fairdraw.judge.pool import Pool
from fairdraw.publish.bundle import Bundle, write_bundle
from fairdraw.publish.documents.contents import (
    require_agreement,
    solution_texts,
    to_read_over,
    ungraded,
)
from fairdraw.publish.documents.stripping import StudentCopy
from fairdraw.publish.handouts import ANSWERS, starter_files
from fairdraw.publish.importing.handout import hidden_texts
from fairdraw.publish.importing.verifying import require_one_notebook, verify_imported
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import Language

#: The digest of each file as it was written, by which a later release knows what was edited.
_RECORD = f"{BUNDLE}/written.json"


class Released(NamedTuple):
    bundle: Bundle
    #: The edited files that were kept.
    kept: list[str]
    #: What the students' copy of the lecturer's document lacks, a sentence at a time.
    account: list[str]


def release(assignment: Assignment, out: Path, language: Language | None, jobs: int) -> Released:
    """Write a starter repository, by default in the document's language, or else in Python."""
    copy = StudentCopy(assignment) if assignment.document else None
    own = [copy.source.whole.name] if copy else []
    language = language or (copy.source.whole.language if copy else "python")
    require_one_notebook(assignment, language)
    written, own_part = _written_before(out, own), assignment.without_imported()
    secrets = {}
    if copy:
        require_agreement(assignment, copy)
        secrets = dict([*solution_texts(own_part, copy), *hidden_texts(assignment, copy.source)])
    with tempfile.TemporaryDirectory() as temporary:
        draft = Path(temporary)
        handouts = partial(_write_handouts, assignment, language, copy, draft)
        bundle = write_bundle(assignment, draft, jobs, add_handouts=handouts, secrets=secrets)
        has_stubs = not copy or copy.source.whole.language != language
        _verify(own_part, bundle, draft, ANSWERS[language] if has_stubs else (), copy, jobs)
        account = copy.account() if copy else []
        if copy and assignment.suites:
            account += verify_imported(assignment, copy.source, draft)
        elif copy:
            account += [*ungraded(assignment, copy), *to_read_over(copy.source)]
        return Released(bundle, _install(draft, out, written), account)


def _write_handouts(
    assignment: Assignment,
    language: Language,
    copy: StudentCopy | None,
    draft: Path,
    bundle: Bundle,
) -> None:
    for name, text in starter_files(assignment, bundle, language, copy).items():
        if (draft / name).exists():
            raise InputError(f"the data file {name} has the name of a starter's own file.")
        write_atomically(draft / name, text)
    for name, path in copy.files.items() if copy else ():
        if not (draft / name).exists():
            write_atomically(draft / name, path.read_bytes())


def _verify(
    assignment: Assignment,
    bundle: Bundle,
    draft: Path,
    stubs: Sequence[str],
    copy: StudentCopy | None,
    jobs: int,
) -> None:
    """The solutions pass the checks as they were stored, and the stubs do not."""
    if not assignment.tasks:
        return
    unverified = {id for id in bundle.checked if not cache.has(bundle.stamps[id])}
    tasks = longest_first([task for task in assignment.tasks if task.exercise.id in unverified])
    files = [*stubs, copy.source.whole.name] if copy else stubs
    count = len(tasks) + len(files)

    def work(number: int, sandbox: Sandbox) -> list[ExerciseResult]:
        if number >= len(tasks):
            name = files[number - len(tasks)]
            return judge.grade_file(name, draft / name, sandbox).exercises
        task = under_its_own_rules(tasks[number])
        return [judge.run(task, program_of(task.declared, task.declared.solution), sandbox, ())]

    with stand_in_plan(assignment) as plan, closing(Pool(plan, min(jobs, count))) as pool:
        # The sandboxes warm up meanwhile.
        judge = Judge(read_release(draft).without_imported(), PUBLIC_SEED)
        with closing(pool.run(work, count)) as finished:
            for number, results in finished:
                if number < len(tasks):
                    id = tasks[number].exercise.id
                    _require_a_pass(id, results[0] if results else None)
                    cache.keep(bundle.stamps[id], b"verified")
                    continue
                name = files[number - len(tasks)]
                if results is None:
                    raise InputError(f"the check of {name} was killed, so nothing was written.")
                if name in stubs:
                    _require_untouched(name, results)
                elif copy:
                    _require_unsolved(copy, results)


def _require_a_pass(id: str, result: ExerciseResult | None) -> None:
    if not result or result.outcome != "passed":
        why = result.message if result else ""
        raise InputError(
            f"the solution of {id} does not pass its own check, so nothing was written. {why}"
        )


def _require_untouched(name: str, results: list[ExerciseResult]) -> None:
    for result in results:
        if result.outcome != "missing":
            raise InputError(
                f"the stub of {result.id} in {name} does not count as untouched, so nothing was"
                f" written. {result.message}"
            )


def _require_unsolved(copy: StudentCopy, results: list[ExerciseResult]) -> None:
    for result in results:
        if result.outcome == "passed" and copy.statements.writers(result.id):
            where = f" at {result.binding.location}" if result.binding else ""
            raise InputError(
                f"the students' copy of {copy.source.whole.name} passes {result.id} as it is, by"
                f" the code{where}, so nothing was written. Mark that as a solution."
            )


def _written_before(out: Path, documents: list[str]) -> dict[str, str]:
    """What an earlier release wrote to `out`. Any other folder must be empty, but for git's."""
    try:
        written: dict[str, str] = json.loads((out / _RECORD).read_bytes())
    except (OSError, ValueError):
        if out.is_file() or any(entry.name != ".git" for entry in out.glob("*")):
            raise InputError(f"{out}: it holds other files. Choose another --out.") from None
        return {}
    for name in *ANSWERS["python"], *ANSWERS["r"], *documents:
        if (out / name).exists() and _digest(out / name) != written.get(name):
            raise InputError(
                f"{out / name}: it was edited, and may hold answers. Move it away, or choose"
                " another --out."
            )
    return written


def _install(draft: Path, out: Path, written: dict[str, str]) -> list[str]:
    files = {p.relative_to(draft).as_posix(): p for p in sorted(draft.rglob("*")) if p.is_file()}
    digests = {name: _digest(path) for name, path in files.items()}
    edited = []
    for name in files | written:
        if name.startswith(BUNDLE) or not (out / name).is_file():
            continue
        if _digest(out / name) not in (written.get(name), digests.get(name)):
            edited.append(name)
    for name in (files | written).keys() - edited:
        if name in files:
            write_atomically(out / name, files[name].read_bytes())
        elif ".." not in Path(name).parts:
            (out / name).unlink(missing_ok=True)
    write_atomically(out / _RECORD, json.dumps(digests, indent=1) + "\n")
    return edited


def _digest(path: Path) -> str:
    # Git on Windows may have changed the line endings.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
