"""Results for CI services: JUnit XML, and GitHub's annotations and step summary."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult
from fairdraw.reports.text import OUTCOMES, cut, explain, feedback, points, printable

#: GitHub shows this many annotations of a level for one step, and cuts a message at this length.
_ANNOTATIONS, _MESSAGE = 10, 4096
#: GitHub drops a longer step summary whole.
_SUMMARY_BYTES = 2**20
_LEFT_OUT = "The rest does not fit here. Run `fairdraw check` to see it.\n"


def annotations(results: Results, work: Path, is_folder: bool = False) -> list[str]:
    """Workflow commands, to be printed as they are. `work` is relative to the repository's root."""
    (submission,) = results.submissions
    problems = [result for result in submission.exercises if result.outcome != "passed"]
    if len(problems) <= _ANNOTATIONS:
        return [_annotation(result, work, is_folder) for result in problems]
    shown, rest = problems[: _ANNOTATIONS - 1], problems[_ANNOTATIONS - 1 :]
    names = printable(", ".join(result.id for result in rest))
    more = _error(names, title=f"{len(rest)} more did not pass")
    return [*(_annotation(result, work, is_folder) for result in shown), more]


def step_summary(results: Results, limit: int = _SUMMARY_BYTES) -> str:
    """The scores and what went wrong, in at most `limit` bytes."""
    (submission,) = results.submissions
    blocks = [f"## {escaped(results.title)}\n\n", _total(submission, results.at_grading)]
    blocks.append("| Exercise | Outcome | Points |\n| --- | --- | --: |\n")
    blocks += map(_row, submission.exercises)
    if results.at_grading:
        blocks.append("\n### Checked at grading\n\n")
        blocks += (f"- {escaped(id)}: {escaped(what)}\n" for id, what in results.at_grading.items())
    blocks += (_details(r) for r in submission.exercises if r.outcome != "passed" or r.cut_short)

    room = limit - len(_LEFT_OUT) - 1
    for number, block in enumerate(blocks):
        room -= len(block.encode())
        if room < 0:
            return "".join([*blocks[:number], "\n", _LEFT_OUT])
    return "".join(blocks)


def _annotation(result: ExerciseResult, work: Path, is_folder: bool) -> str:
    place = {} if is_folder else {"file": work.as_posix()}
    if where := result.location:
        place = {"file": ((work if is_folder else work.parent) / where.file).as_posix()}
        if where.cell is None:  # A cell's lines are not the lines of the notebook's file.
            place["line"] = str(where.line)
    title = f"{OUTCOMES[result.outcome][1]}: {printable(result.id)}"
    return _error(explain(result), title=title, **place)


def _error(message: str, **properties: str) -> str:
    pairs = ",".join(key + "=" + _encoded(value, "%\r\n:,") for key, value in properties.items())
    return f"::error {pairs}::" + _encoded(cut(message, _MESSAGE), "%\r\n")


def _encoded(text: str, special: str) -> str:
    return text.translate({ord(each): f"%{ord(each):02X}" for each in special})


def _total(submission: SubmissionResult, at_grading: dict[str, str] | None) -> str:
    passed = sum(result.outcome == "passed" for result in submission.exercises)
    count = f"{passed} of {len(submission.exercises)} passed"
    if submission.score is None:
        return f"**{count}.** There is no total, because not everything could be graded.\n\n"
    total = f"**{count}: {points(submission.score)} of {points(submission.max_score)} points.**"
    caveat = "" if at_grading is None else " This score is provisional: grading has the last word."
    return f"{total}{caveat}\n\n"


def _row(result: ExerciseResult) -> str:
    earned = "–" if result.score is None else points(result.score)
    outcome = " ".join(OUTCOMES[result.outcome])
    return f"| {escaped(result.id)} | {outcome} | {earned} / {points(result.max_score)} |\n"


def _details(result: ExerciseResult) -> str:
    text = feedback(result)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"\n### {escaped(result.id)}\n\n{fence}text\n{text}\n{fence}\n"


def escaped(text: str) -> str:
    """`text` with a backslash before all ASCII punctuation, so that none of it is Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", printable(text))


def to_junit(results: Results) -> bytes:
    everything = [result for each in results.submissions for result in each.exercises]
    left = results.left_for_grading
    root = Element("testsuites", _summary(results.title, everything, len(left)))
    for submission in results.submissions:
        suite = SubElement(
            root, "testsuite", _summary(submission.id, submission.exercises, len(left))
        )
        suite.extend([_case(submission.id, result) for result in submission.exercises])
        for id in left:
            case = SubElement(
                suite, "testcase", name=printable(id), classname=printable(submission.id)
            )
            SubElement(case, "skipped", message="checked only at grading")
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _summary(name: str, exercises: list[ExerciseResult], skipped: int) -> dict[str, str]:
    problems = [_problem(result) for result in exercises]
    return {
        "name": printable(name),
        "tests": str(len(exercises) + skipped),
        "failures": str(problems.count("failure")),
        "errors": str(problems.count("error")),
        "skipped": str(skipped),
    }


def _problem(result: ExerciseResult) -> str | None:
    """JUnit's tag: "failure" for the submission's doing, "error" where there is no verdict."""
    if result.outcome == "passed":
        return None
    return "error" if result.outcome == "ungraded" else "failure"


def _case(submission_id: str, result: ExerciseResult) -> Element:
    case = Element("testcase", name=printable(result.id), classname=printable(submission_id))
    properties = SubElement(case, "properties")
    for name, score in [("score", result.score), ("max_score", result.max_score)]:
        if score is not None:
            SubElement(properties, "property", name=name, value=points(score))
    if problem := _problem(result):
        details = SubElement(case, problem, message=printable(result.message), type=result.outcome)
    else:
        details = SubElement(case, "system-out")
    # Jenkins and GitLab attach the file that such a marker names.
    details.text = explain(result).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
    return case
