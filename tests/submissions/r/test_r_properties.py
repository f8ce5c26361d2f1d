"""What must hold of any R."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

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


@settings(max_examples=100)
@given(text=st.lists(code | soup | st.text(max_size=5), max_size=4).map("\nf <- ".join))
def test_any_text_is_read_with_each_statement_on_its_own_line(read_code, text):
    lines = f"#\n{text}".replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    read = read_code(lines.encode("utf-8-sig"))
    assert not read.unreadable
    for document in read.project.documents.values():
        for statement in document.statements:
            first = statement.cell.text.split("\n")[0].removeprefix("{")
            assert first in lines.replace("\xa0", " ").split("\n")[statement.cell.line - 1]


@settings(max_examples=60)
@given(above=code | soup, below=code | soup)
def test_no_other_chunk_changes_an_answer(program, above, below):
    answer = ["K <- 7", "answer <- function() K"]
    chunks = "".join(f"```{{r}}\n{chunk}\n```\n" for chunk in (above, *answer, below))
    assert [s.source for s in program(chunks, "a.Rmd", "answer").snippets] == answer


def test_every_function_of_stats_is_outlined(read_code, tmp_path):
    dump = "x <- Filter(is.function, mget(ls('package:stats'), inherits = TRUE)); dump(names(x))"
    count = subprocess.check_output(["Rscript", "-e", f"{dump}; cat(length(x))"], cwd=tmp_path)
    [document] = read_code(tmp_path / "dumpdata.R").project.documents.values()
    assert not any(statement.fault for statement in document.statements)
    assert len(document.statements) == int(count)


STEPS = [
    *("{0} <- {1} + 1", "{0}[2] <- {1}[1]", "for (i in 1:2) {0} <- {0} + {1}", "{1} * 2 -> {0}"),
    *("if ({1}[1] > 2) {0} <- 5", "g <- function() {0}", "g <- function() {0} <<- {1} + 2"),
    *("g()", "{0} <- g()", "local({0} <- {1})", "{0} <- sapply(1:2, function({1}) {1} + g()[1])"),
]
variables = st.sampled_from("abk")


@settings(max_examples=100)
@given(steps=st.lists(st.builds(str.format, st.sampled_from(STEPS), variables, variables)))
def test_what_is_right_from_top_to_bottom_passes(outcome, steps):
    """The script also runs as a whole, out of the selector's sight, to give the right value."""
    script = "\n".join(["a <- 1; b <- 2; k <- 3", "g <- function() 0", *steps])
    whole = f"eval(parse(text = '{script}\nc(g(), a)'), new.env())"
    assert outcome(f"{script}\nf <- \\() 7 * identical(c(g(), a), {whole})") == "passed"
