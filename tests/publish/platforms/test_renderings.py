"""One submission's results, as GitHub and each platform take them."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from fairdraw.reports import platforms
from fairdraw.reports.ci import annotations, step_summary
from fairdraw.reports.records import ExerciseResult, Location, Mark, Results, SubmissionResult

PIECES = "` ``` ~~~ | <b> [a](b) ![a](b) ::error:: %0A , * x".split()
nasty = st.lists(st.sampled_from([*PIECES, "\n", "\r", "\x1b[2J", "\ud800", " "])).map("".join)


def result(outcome="failed", score=0.0, **fields):
    usual = {"id": "f", "max_score": 2.0, "message": "It is wrong."}
    return ExerciseResult(outcome=outcome, score=score, **usual | fields)


def results(*exercises, marks=(), **fields):
    submission = replace(SubmissionResult.total("work", list(exercises)), marks=list(marks))
    usual = {"title": "Set 1", "seed": 424242, "statements": {}, "submissions": [submission]}
    return Results(**usual | fields)


PASSED = result("passed", 2.0, id="good")
UNREAD = result("ungraded", None, id="lost", message="It is not a notebook.")


@pytest.fixture(scope="module")
def render(read, classroom_environment):
    renderers = {
        "gradescope": platforms.gradescope_json,
        "prairielearn": platforms.prairielearn_json,
        "classroom50": lambda found: platforms.classroom50_json(found, classroom_environment),
    }
    return lambda platform, found: read(platform, renderers[platform](found))


def test_an_annotation_points_at_the_line_of_a_script_but_not_of_a_notebook():
    in_script = result("crashed", location=Location("a,b.py", None, 7))
    (line,) = annotations(results(PASSED, in_script), Path("src/a,b.py"))
    assert line.startswith("::error title=Crashed%3A f,file=src/a%2Cb.py,line=7::It is wrong.%0AIn")
    in_cell = result("crashed", location=Location("a.ipynb", 3, 7))
    assert "line=" not in annotations(results(in_cell), Path("a.ipynb"))[0]


@pytest.mark.parametrize("count", [10, 11, 150])
def test_ten_annotations_name_every_failure(count):
    failures = [result(id=f"f{number}x", message="é" * 9000) for number in range(count)]
    lines = annotations(results(*failures), Path("a.py"))
    assert len(lines) == 10
    assert all(len(unquote(line.split("::", 2)[2])) <= 4096 for line in lines)
    assert all(failure.id in "".join(lines) for failure in failures)


@settings(max_examples=40)
@given(nasty)
def test_text_stays_text_on_github(text):
    found = results(result(id=f"f{text}f", message=text, output=text), title=f"t{text}t")
    found = replace(found, at_grading={f"f{text}": text})
    (line,) = annotations(found, Path("a.py"))
    assert re.fullmatch(r"::error title=[^:,\r\n]*,file=a\.py::[^\r\n\x1b]*", line)
    page = MarkdownIt("commonmark").enable("table").render(step_summary(found))
    plain = results(result(), at_grading={"f": "g"})
    expected = MarkdownIt("commonmark").enable("table").render(step_summary(plain))
    assert re.findall(r"<\w+", page) == re.findall(r"<\w+", expected)


def test_a_summary_keeps_its_scores_when_its_details_do_not_fit():
    failures = [result(id=f"f{number}", message="𝔼" * 9000) for number in range(40)]
    summary = step_summary(results(*failures))
    assert 2**20 - 40_000 < len(summary.encode()) <= 2**20
    assert "| f39 |" in summary
    assert summary.count("```") % 2 == 0
    assert "does not fit" in summary


def test_only_a_release_gives_a_provisional_summary():
    assert "provisional" not in step_summary(results(PASSED))
    assert "provisional" in step_summary(results(PASSED, at_grading={}))
    assert "- good: hidden" in step_summary(results(PASSED, at_grading={"good": "hidden"}))
    assert "no total" in step_summary(results(PASSED, UNREAD))


def test_no_rendering_shows_hidden_cases_or_the_seed(classroom_environment):
    found = results(result(withheld=result(message="8675", output="8675", diagnosis="8675")))
    shown = (
        annotations(found, Path("a.py")),
        step_summary(found),
        platforms.gradescope_json(found),
        platforms.prairielearn_json(found),
        platforms.classroom50_json(found, classroom_environment),
        platforms.classroom50_release_body(found),
    )
    assert not re.search("8675|424242", str(shown))


@settings(max_examples=30)
@given(nasty, st.floats(0, 1), st.floats(0, 1000))
def test_every_format_holds_for_any_text_and_points(render, text, credit, worth):
    score = round(credit * worth, 6)
    found = results(result(score=score, max_score=worth, id=text, message=text), UNREAD)
    assert render("gradescope", found).score == score
    assert render("prairielearn", found).score == pytest.approx(score / (worth + 2), abs=1e-5)
    assert len(render("classroom50", found).tests) == 2


def test_gradescope_gives_no_score_to_what_was_not_graded_and_says_so(render):
    marks = [Mark(item="essay", score=None, max_score=4)]
    shown = render("gradescope", results(PASSED, UNREAD, marks=marks))
    assert [(t.name, t.status, t.score) for t in shown.tests] == [
        ("good: passed", "passed", 2),
        ("lost: NOT GRADED", "failed", None),
    ]
    assert (shown.score, shown.output_format) == (2, "text")
    assert re.search(r"INCOMPLETE.*lost \(worth 2\).\nMarked by hand.*essay", shown.output)


def test_prairielearn_charges_no_attempt_for_a_fault_or_an_unreadable_file(render):
    assert not render("prairielearn", results(UNREAD)).gradable
    assert not render("prairielearn", results(PASSED, replace(UNREAD, grader_fault=True))).gradable
    partly = render("prairielearn", results(PASSED, UNREAD))
    assert (partly.score, "INCOMPLETE" in partly.message) == (0.5, True)
    assert render("prairielearn", results(result("passed", 0.0, max_score=0.0))).score == 1


def test_prairielearn_results_stay_under_a_megabyte(render):
    failures = [result(message="𝔼" * 9000)] * 150
    assert len(render("prairielearn", results(*failures)).tests) == 150


@pytest.mark.parametrize(
    ("score", "worth", "shown"),
    [(1.5, 2, (1, 2)), (1.25, 2.5, (12, 25)), (0.29, 0.29, (29, 29)), (1 / 3, 1 / 3, (33, 33))],
)
def test_classroom_scores_are_whole_and_provisional(render, score, worth, shown):
    found = results(result(score=score, max_score=worth), at_grading={})
    document = render("classroom50", found)
    assert (document.score, document.max_score) == shown
    assert "provisional" in document.tests[0].test_name
    body = platforms.classroom50_release_body(found)
    assert "provisional" in body
    assert ("whole numbers" in body) == (worth != 2)
