import io
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from fairdraw.reports.records import Confinement
from fairdraw.reports.terminal import print_class, print_submission
from fairdraw.reports.text import CUT_SHORT, explain, printable


def printed(show, what, encoding="utf-8", **options):
    file = io.TextIOWrapper(io.BytesIO(), encoding, newline="")
    show(Console(file=file, color_system=None, **options), what)
    file.flush()
    return file.buffer.getvalue().decode(encoding)


def assert_inert(log):
    for character in log.replace("\n", ""):
        assert unicodedata.category(character) not in {"Cc", "Cs", "Zl", "Zp"}
        assert unicodedata.bidirectional(character) not in {"LRO", "RLO", "LRI", "RLI"}
    assert not re.search(r"(?m)^\s*::(error|warning)\b|##(vso)?\[", log)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred", r"\x1b[31mred"),
        ("one\r\ntwo", r"one\r\ntwo"),
        ("evil\u202e.py", r"evil\u202e.py"),
        ("caf\udce9", r"caf\udce9"),
        ("  ::error::x", "  : :error::x"),
        ("so ::add-mask::x", "so : :add-mask::x"),
        ("so ##[error]x", "so # #[error]x"),
    ],
)
def test_what_would_act_is_spelt_out(text, shown):
    assert printable(text) == shown


@pytest.mark.parametrize("text", ["x[:, ::2] + y[::-1]", "Zoë 名 α ≤ 1", "علی\u200cرضا", "## a[0]"])
def test_ordinary_text_is_unchanged(text):
    assert printable(text) == text


@given(st.data())
def test_printable_text_is_one_inert_line_wherever_it_is_wrapped(tricky_text, data):
    line = printable(data.draw(tricky_text))
    assert len(line.splitlines()) == 1
    for start in range(len(line)):
        assert_inert(line[start:])


@given(st.data(), st.integers(20, 60), st.booleans())
def test_users_text_stays_text_in_a_terminal(saying, tricky_text, data, width, force_terminal):
    results = saying(data.draw(tricky_text))
    options = {"width": width, "force_terminal": force_terminal}
    assert_inert(printed(print_submission, results.submissions[0], **options))
    assert_inert(printed(print_class, results, **options))
    assert_inert(explain(results.submissions[0].exercises[1]))


def test_rich_markup_and_emoji_codes_are_shown_as_typed(saying):
    results = saying("[red]x[/] :smile:")
    for log in printed(print_class, results), printed(print_submission, results.submissions[0]):
        assert log.count("[red]x[/] :smile:") == log.count("x[/]") > 0


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "gbk"])
def test_a_terminal_without_the_symbols_still_gets_the_words(saying, encoding):
    results = saying("α ≤ 🎲")
    assert "Failed" in printed(print_submission, results.submissions[0], encoding)
    assert r"\U0001f3b2" in printed(print_class, results, encoding)


def test_an_explanation_gives_what_was_seen_and_then_the_mistake(course):
    assert explain(course.submissions[1].exercises[0]) == (
        "The draws are too small.\nLikely mistake: Did you multiply by `rate`?"
    )


def test_a_pass_takes_one_line(course):
    assert printed(print_submission, course.submissions[0], width=30).splitlines() == [
        "✓ Passed  sample_exponential  2/2  The outcome is passed.",
        "✓ Passed  log_likelihood  2/2  The outcome is passed.",
        "",
        "2 of 2 passed: 4 of 4 points.",
    ]


@pytest.mark.parametrize(
    ("number", "details"),
    [
        (1, ["0.5/2", "beta = [1.0, 2.0]", "expected: -3.25", "returned: 3.25"]),
        (2, [CUT_SHORT, "cy.ipynb, cell 4, line 2", "total / x[::2]", "cell 1.", "| halfway"]),
        (3, ["The notebook is truncated.", "No total: 2 could not be graded."]),
    ],
)
def test_anything_else_gets_its_details(course, number, details):
    log = printed(print_submission, course.submissions[number])
    assert [detail for detail in details if detail not in log] == []


def test_a_narrow_terminal_wraps_without_losing_a_word(course):
    log = printed(print_submission, course.submissions[2], width=40, force_terminal=True)
    assert max(map(len, log.splitlines())) <= 40
    assert CUT_SHORT in " ".join(log.split())


def test_the_class_summary_leaves_the_ungraded_out_of_the_mean_and_lists_them(course):
    assert printed(print_class, course).splitlines() == [
        "Problem set 1: 5 submissions",
        "Mean 1.62 and median 1.25 out of 4; 1 with full marks.",
        "Ungraded: Zoë #2 (every exercise): The notebook is truncated.",
        f"Cut short: cyrus (sample_exponential): {CUT_SHORT}",
    ]


def test_an_empty_submission_and_failed_confinement_are_pointed_out(result, results):
    empty = {"ada": [result(outcome="missing", message="There is only a PDF.")]}
    log = printed(print_class, results(empty, confinement=Confinement("none", {})))
    assert "Nothing found: ada (sample_exponential): There is only a PDF." in log
    assert "Confinement did not hold" in log
