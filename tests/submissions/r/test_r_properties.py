"""The parser against R's own, and what must hold of any R."""

import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Missing, Unparsable
from fairdraw.submissions.r.parsing import parse

WORDS = [
    *"x f .y `a b` 1 2.5e-3 0x1FL NULL 'a' r\"-(\\)-\" \\ function if else for in while".split(" "),
    *"repeat + - * ^ %in% : :: $ @ ! ~ ? < == && | <- <<- -> = , ; ( ) { } [ [[ ] # \n \n".split(
        " "
    ),
]
SHAPES = [
    *("{} + {}", "{} <- {}", "{} -> {}", "{} = {}", "{} < {}", "{} ~ {}", "{} &&\n{}", "-{}^{}"),
    *("!{}", "({})", "{{{}\n{}}}", "f({}, a = {})", "{}[{}, ]", "{}[[{}\n]]", "{}$x", "{}\n{}"),
    *("if ({}) {}", "if (x) {} else {}", "if (x) {}\nelse {}", "for (i in {})\n{}", "repeat {}"),
    *("function(a, b = {}) {}", "\\(...)\n{}", "{}; {}", "{} # c\n"),
]
soup = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)
code = st.recursive(
    st.sampled_from(["x", "1", "'a'", "a::b"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=8,
)


def expressions(text):
    return parse(Cell(text, "a.R"), Allowance().tokens)


@settings(max_examples=400, deadline=None)
@given(text=code | soup)
def test_what_r_parses_is_split_as_r_splits_it(in_r, text):
    found = expressions(text)
    count = in_r("length(parse('a.R'))", {"a.R": f"#\n{text}\n".encode()})
    if not count.startswith("error"):
        assert [expression.fault for expression in found] == [None] * int(count)
    whole = [expression.cell.text for expression in found if not expression.fault]
    again = in_r("length(parse('a.R'))", {"a.R": "\n".join(["#", *whole, ""]).encode()})
    assert again == str(len(whole))


@pytest.mark.slow
def test_the_functions_of_r_itself_parse(in_r, tmp_path):
    target = (tmp_path / "stats.R").as_posix()
    count = in_r(
        "all <- Filter(is.function, mget(ls('package:stats'), inherits = TRUE))\n"
        f"dump(names(all), '{target}')\nlength(all)"
    )
    found = expressions((tmp_path / "stats.R").read_text("utf-8"))
    assert [expression.fault for expression in found] == [None] * int(count)


@settings(max_examples=150, deadline=None)
@given(text=st.lists(code | soup | st.text(max_size=5), max_size=4).map("\nf <- ".join))
def test_any_text_gives_a_program_or_a_reason(program, text):
    lines = f"#\n{text}".replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    with suppress(Missing, Unparsable):
        for statement in program(lines.encode("utf-8-sig")).statements:
            first = statement.source.split("\n")[0]
            assert first in lines.replace("\xa0", " ").split("\n")[statement.line - 1]


@settings(max_examples=100, deadline=None)
@given(above=code | soup, below=code | soup)
def test_no_other_chunk_changes_an_answer(program, above, below):
    answer = ["K <- 7", "answer <- function() K"]
    chunks = "".join(f"```{{r}}\n{chunk}\n```\n" for chunk in (above, *answer, below))
    assert [s.source for s in program(chunks, "a.Rmd", "answer").statements] == answer


STEPS = [
    *("{0} <- {1} + 1", "{0}[2] <- {1}[1]", "for (i in 1:2) {0} <- {0} + {1}", "{1} * 2 -> {0}"),
    *("if ({1}[1] > 2) {0} <- 5", "g <- function() {0}", "g <- function() {0} <<- {1} + 2"),
    *("g()", "{0} <- g()", "local({0} <- {1})", "{0} <- sapply(1:2, function({1}) {1} + g()[1])"),
]
variables = st.sampled_from("abk")


@settings(max_examples=150, deadline=None)
@given(steps=st.lists(st.builds(str.format, st.sampled_from(STEPS), variables, variables)))
def test_the_slice_computes_what_the_whole_script_does(program, run, in_r, steps):
    start = ["a <- 1; b <- 2; k <- 3", "g <- function() 0"]
    script = "\n".join([*start, *steps, "f <- function() c(g(), a)"])
    assert run(program(script)) == in_r(f"{script}\nf()")


def test_python_alone_does_not_load_the_parser_of_r(save):
    script = (
        "import sys, pathlib\nfrom fairdraw.submissions.submission import read_submission\n"
        "read_submission(pathlib.Path(sys.argv[1])).program('f')\nsys.exit('lark' in sys.modules)"
    )
    assert not subprocess.call([sys.executable, "-c", script, save("def f(): return 1")])
