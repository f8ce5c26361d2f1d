"""JUnit XML, for CI services: a suite for each submission, and a case for each exercise."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fairdraw.reports.records import ExerciseResult, Results
from fairdraw.reports.text import explain, points, printable


def to_junit(results: Results) -> bytes:
    everything = [result for each in results.submissions for result in each.exercises]
    left = [id for id in results.at_grading or {} if id not in results.statements]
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
    """A failure is the submission's doing. An error says that there is no verdict."""
    return {"passed": None, "ungraded": "error"}.get(result.outcome, "failure")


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
