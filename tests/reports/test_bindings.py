"""What was graded is told to the student. A doubt about it is told to the instructor alone."""

import io

import pytest
from rich.console import Console

from fairdraw.reports import ci, platforms
from fairdraw.reports.html.pages import class_page, exercise_fragment, student_page, student_view
from fairdraw.reports.jsonfile import compact
from fairdraw.reports.records import Binding, Location
from fairdraw.reports.terminal import print_class, print_submission

CALL = "my_gamma(size, shape, rate)$x"
PLACE = Location("lab4.Rmd", None, 31)


def printed(show, what):
    show(Console(file=(file := io.StringIO())), what)
    return file.getvalue()


@pytest.mark.parametrize("outcome", ["passed", "failed"])
@pytest.mark.parametrize("found_by", ["name", "search", "instructor"])
def test_a_student_is_told_what_was_graded_and_no_doubt(result, results, outcome, found_by):
    verdict = result(outcome=outcome, binding=Binding(CALL, PLACE, found_by), doubt="Dubious.")
    graded = results({"ada": [verdict]})
    [submission] = graded.submissions
    for shown in (
        student_page(graded, submission),
        exercise_fragment(verdict),
        printed(print_submission, submission),
        ci.to_junit(graded).decode(),
        platforms.gradescope_json(graded).decode(),
        platforms.prairielearn_json(graded).decode(),
    ):
        assert (CALL in shown) == (", from lab4.Rmd, line 31" in shown) == (found_by != "name")
        assert ("as the instructor chose" in shown) == (found_by == "instructor")
        assert "Dubious" not in shown
    assert "Dubious" not in platforms.classroom50_release_body(graded)
    assert b"Dubious" not in compact(student_view(graded, submission))


def test_the_instructor_sees_every_doubt(result, results):
    def doubted(name):
        found = result("f", binding=Binding(f"{name} < 1", PLACE, "search"), doubt=f"{name}: <f>?")
        return [found, result("g", "missing", doubt=f"{name}: g?")]

    graded = results({"ada": doubted("a"), "bo": doubted("b"), "cy": [result("f"), result("g")]})
    page = class_page(graded).partition('class="item doubt"')[2].partition("</section>")[0]
    expected = ["bindings.csv", "a &lt; 1", "a: &lt;f&gt;?", "b: &lt;f&gt;?", "a: g?", "b: g?"]
    assert sorted(expected, key=page.index) == expected
    assert "4 doubts about which function to grade, in 2 submissions" in printed(
        print_class, graded
    )
