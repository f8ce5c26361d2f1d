"""In each synthetic submission f() is 7. Nothing defines `boom`, which leaves a note if it runs."""

import pytest

from fairdraw.submissions.program import Unparsable

DEFINITIONS = {
    "arrow": "f <- function() 7",
    "equals": "f = function()\n{\n7\n}",
    "rightward": "(function() 7) -> f",
    "far": "f <<- function() 7",
    "assign": "assign('f', function() 7)",
    "lambda": "f <- \\() 7",
    "backticks": "`my g` <- function() 7; `f` <- function() `my g`()",
    "quoted": "'f' <- function() 7",
    "chained": "g <- f <- function() 7",
    "alias": "g <- function() 7\nf <- g",
    "vectorised": "g <- function(x) 7\nf <- function() g(1)\nf <- Vectorize(f)",
    "wrapped": "f <- function() 6\nmore <- function(g) { g; function() g() + 1 }\nf <- more(f)",
    "made": "make <- function(k) function() k\nf <- make(7)",
    "local": "f <- local({ k <- 7; function() k })\nk <- boom()",
    "from within local": "f <- \\() 1\nlocal({ k <- 7; f <<- function() k })\nk <- boom()",
    "only within local": "K <- 7\nlocal({ f <<- function() K })",
    "new default": "f <- function(k = 1) k\nformals(f)$k <- 7",
    "twice": "f <- function() 1\nf <- function() 7",
    "template below": "f <- function() 7\nf <- function() stop('Not written yet')",
    "broken below": "f <- function() 7\nf <- function() 2x",
    "overwritten by its result": "f <- function() 7\nf <- f()",
    "overwritten by its integral": "f <- function(x) 7\nf <- integrate(f, 0, boom())",
    "in a branch": "if (TRUE) f <- function() 7 else boom()",
}
NEEDS = {
    "constants": "A <- 3; 4 -> B; C <- boom()\nf <- function() A + B",
    "later helper": "f <- function() g()\ng <- function() K\nK <- 7",
    "default": "K <- 7\nf <- function(k = K) k",
    "default from the body": "n <- boom()\nf <- function(k = n) { n <- 7; k }",
    "loop": "t <- numeric(7)\nfor (i in 1:7) t[i] <- i\nf <- function() t[7]",
    "loop that adds": "K <- 0\nwhile (K < 7) K <- K + 1\nf <- function() K",
    "list": "p <- list()\np$k <- 7\nnames(p)[1] <- 'j'\nj <- boom()\nf <- function() p$j",
    "filled from afar": "K <- 0\nadd <- function() K <<- K + 7\nadd()\nf <- function() K",
    "made from afar": "set <- function() assign('K', 7, envir = .GlobalEnv)\nset()\nf <- \\() K",
    "sapply": "t <- 0\ninvisible(sapply(1:7, function(i) t[i] <<- i))\nf <- function() t[7]",
    "environment": "e <- new.env()\nfill <- function() e$k <- 7\nfill()\nf <- function() e$k",
    "assign into": "e <- new.env()\nassign('k', 7, envir = e)\nf <- function() e$k",
    "pasted names": "for (i in 1:7) assign(paste0('k', i), i)\nf <- function() k7",
    "attach": "attach(list(seven = 7))\nf <- function() seven",
    "attach, then use": "attach(list(six = 6))\nK <- six + 1\nf <- function() K",
    "operator": "`%+%` <- function(a, b) a + b\nf <- function() 3 %+% 4",
    "setter": "`top<-` <- function(x, value) value\nf <- function() { k <- 1; top(k) <- 7; k }",
    "by string": "g <- function() K\nK <- 7\nf <- function() do.call('g', list())",
    "get": "K <- 7\nf <- function() get('K')",
    "generic": "g <- function(x) UseMethod('g')\ng.numeric <- function(x) 7\nf <- function() g(1)",
    "method": "mean.box <- function(x, ...) 7\nf <- function() mean(structure(1, class = 'box'))",
    "S4": "setClass('Box', list(k = 'numeric'))\nf <- function() new('Box', k = 7)@k",
    "interpolant": "g <- approxfun(1:9, 1:9)\nf <- function() g(7)",
    "vectorised helper": "g <- function(x) K\ng <- Vectorize(g)\nK <- 7\nf <- function() g(1)",
    "handed on": "g <- function(x) 7\nf <- function() sapply(1, g)",
    "timed": "system.time(K <- 7)\nf <- function() K",
    "timed and stored": "took <- system.time({ K <- 7 })\nf <- function() K",
    "out of order": "B <- A + 1\nA <- 6\nf <- function() B",
    "reused on the way": "n <- 7\nK <- n\nn <- boom()\nf <- function() K",
    "pipe": "g <- function(x) x + 1\nf <- function() 6 |> g()",
    "named like else": "else_k <- 7\nf <- function() {\n if (FALSE) 1\n else_k\n}",
    "global unless set": "K <- 7\nf <- function() { if (FALSE) K <- 1; K }",
    "parameter named like a helper": "g <- function(k) k\nf <- function(g = 7) g(g)",
    "read, then local": "K <- 6\nf <- function() { K <- K + 1; K }",
    "helper mended and tried": "g <- \\() 1\nf <- \\() g()\ng <- \\() 7\nx <- g()",
    "mended for a test": "K <- 1\nf <- \\() K\nK <- 7\ntest <- \\() f() == K",
    "mended for its own helper": "K <- 1\nf <- \\() K + g()\nK <- 7\ng <- \\() K - 7",
    "mended above it": "K <- 1\ng <- \\() K\nK <- 7\nf <- \\() g()\nh <- \\() K",
    "declared, then shared": "K <- NULL\nf <- \\() K\nK <- 7\nh <- \\() K",
    "summed below": "K <- 1\nf <- \\() K\nK <- 0\nfor (i in 3:4) K <- K + i",
    "T and F are its own": "f <- \\() sapply(T, F)\nT <- 6\nF <- \\(x) x + 1",
    "a mask that fits": "f <- \\() sample(1, rep = 7)\nsample <- \\(x, replace) replace",
    "a mask with dots": "f <- \\() sample(1, 2, size = 3)\nsample <- \\(...) 7",
    "helper mended later": "g <- function() 1\nf <- function() g()\nf()\ng <- function() 7",
}
CLUTTER = {
    "plots": "library(ggplot2)\nf <- function() 7\nggplot(boom()) +\n  geom_line()\nhist(f())",
    "housekeeping": "rm(list = ls())\nsetwd('/Users/ada')\ninstall.packages('x')\nf <- \\() 7",
    "rm between": "K <- 7\nrm(list = ls())\nf <- function() K\nrm(K)",
    "windows path": 'setwd("C:\\Users\\ada")\nf <- function() 7',
    "locals": "x <- boom()\nf <- function() { repeat { if (TRUE) { x <- 7; break } }; x }",
    "parameters": "n <- boom()\nf <- function(n = 7) n",
    "argument names": "n <- boom()\nf <- function() list(n = 7)$n",
    "replicate": "K <- 7\nreplicate(2, { K <- boom() })\nf <- function() K",
    "another's locals": "K <- 7\ng <- function() K <- 1\ng()\nboom(g())\nf <- function() K",
    "closure's state": "K <- 7\ng <- \\() { K <- 0; \\() K <<- 1 }\nboom(g()())\nf <- function() K",
    "simulation": "K <- 7\nf <- function() K\nfor (i in 1:1e9) K <- boom(f())",
    "loop below": "k <- 7\nf <- function() k\nfor (k in 1:3) boom()",
    "gamma is data": "gamma <- 0.5\nf <- function() gamma(2) * 7",
    "sample is draws": "f <- function() sample(c(7, 7), 1)\nsample <- rnorm(boom())",
    "sample is another's": "g <- \\() boom()\nsample <- g()\nf <- function() sample(c(7, 7), 1)",
    "sample is its own": "f <- function() sample(c(7, 7), 1)\nsample <- boom(f())",
    "gamma is the next answer": "f <- function() gamma(2) * 7\ngamma <- function(n, shape) 1",
    "gamma is masked after a try": "f <- function() gamma(2) * 7\nf()\ngamma <- function(n) 1",
    "gamma is the helper": "f <- function() gamma(2)\ngamma <- function(n) 7",
    "pi is a weight": "f <- function() floor(pi) + 4\npi <- c(0.3, 0.7)",
    "helper reused as data": "g <- function() 7\nf <- function() g()\ng <- boom()",
    "next question's constant": "M <- 7\nf <- function() M\nhist(f())\nM <- 2\nboom(M)",
    "next question's helper": "g <- \\() 7\nf <- \\() g()\nf()\ng <- \\() 1\nh <- \\() g()",
    "next helper, untried": "g <- \\() 7\nf <- \\() g()\ng <- \\() 1\nh <- \\() g()",
    "next constant, untried": "K <- 7\nf <- \\() K\nK <- 1\nh <- \\() K\nK <- 2",
    "T is the next draws": "f <- \\() sample(c(7, 7), 3, T)[3]\nT <- boom()",
    "F is the next function": "f <- \\() sort(7:8, decreasing = F)[1]\nF <- \\(x) x",
    "a mask that takes fewer": "f <- \\() sample(c(7, 7), 1)\nsample <- \\(n) 1",
    "a mask with other names": "f <- \\() sample(c(7, 7), size = 1)\nsample <- \\(n, rate) 1",
    "tried again": "M <- 1\nf <- function() M\nf()\nM <- 7\nf()",
    "braces": "{\n  f <- function() 7\n  boom(f())\n}",
    "braces that an else needs": "{\n  if (FALSE) K <- 1\n  else K <- 7\n}\nf <- function() K",
    "mask removed": "gamma <- \\(n) 1\nrm(gamma)\nf <- function() gamma(2) * 7",
    "all masks removed": "pi <- 0.3\nrm(list = ls())\nf <- function() floor(pi) + 4",
    "prose": "Exercise 1: don't panic\nf <- function() 7\nIt's done.",
    "open brace above": "g <- function() {\n  K <- 1\n\nK <- 7\nf <- function() K",
    "open bracket above": "plot(1, \nK <- 7\nf <- function() K",
    "open quote above": 'title("a)\nf <- function() 7\ntitle("b")',
    "broken body at the margin": "K <- 7\ng <- function() {\nx <- 2y\nK <- 1\n}\nf <- \\() K",
    "doubled brace": "f <- function() {\n  7\n}\n}",
    "broken demo": "t <- 7\nf <- function() t\nfor (i in 1:3) { t[i] <- f( }",
    "no-break spaces": "f <- function() {\n\xa0\xa07\n}",
}
FORMS = DEFINITIONS | NEEDS | CLUTTER


@pytest.mark.parametrize("form", FORMS)
def test_a_right_function_passes(outcome, form):
    assert outcome(FORMS[form]) == "passed"


@pytest.mark.parametrize("form", CLUTTER)
def test_clutter_is_not_run(graded, form):
    assert not [note for note in graded(CLUTTER[form]).notes if "boom" in note]


def test_dots_stand_for_underscores_and_beat_the_template(read_code):
    template = "sample_normal <- function(n) stop('Not written yet')"
    code = read_code(f"sample.normal <- rnorm\nn <- 3\n{template}")
    assert code.names == {"sample_normal"}
    assert [each.name for each in code.definitions("sample_normal")] == ["sample.normal"]


@pytest.mark.parametrize(
    ("source", "graded"),
    [("a_b <- \\() 1\na.b <- \\() 7", "a.b"), ("a.b <- \\() 1\na_b <- \\() 7", "a_b")],
)
def test_the_last_spelling_comes_first(program, source, graded):
    assert program(source, function="a_b").function == graded


def test_a_vector_that_collects_the_results_starts_empty_at_each_call(program):
    collecting = "found <- c()\nf <- function() { found <<- c(found, 7); found }\nf()"
    assert [reset.source for reset in program(collecting).resets] == ["found <- c()"]


def test_data_that_is_attached_under_a_name_of_rs_own(outcome):
    assert outcome("attach(list(data = 7))\nf <- function() data") == "passed"


def test_a_long_script_that_reuses_a_name(outcome):
    assert outcome("x <- numeric(3)\nx[1] <- 2\nprint(x)\n" * 800 + "f <- \\() 7") == "passed"


@pytest.mark.parametrize(
    "loading",
    [
        "library(splines); require('tools')",
        "suppressMessages({ library(absent); library(tools, quietly = TRUE) })",
        "if (!require(tools)) install.packages('tools', repos = 'a.b')",
        "library(package = tools)",
        "pacman::p_load(splines, absent, tools)",
        "wanted <- c('splines', 'absent', 'tools')\nlapply(wanted, library, character.only = TRUE)",
        "for (p in c('no', 'tools')) if (!require(p, character.only = TRUE)) install.packages(p)",
    ],
)
def test_packages_are_attached_however_they_are_asked_for(outcome, loading):
    assert outcome(f"{loading}\nf <- function() nchar(file_ext('a.seventh'))") == "passed"


def test_only_the_packages_that_give_something_are_attached(program):
    kept = program("library(splines)\nlibrary(tools)\nf <- function() file_ext(runif(1))")
    assert [snippet.source for snippet in kept.snippets[:-1]] == ['library("tools")']


@pytest.mark.parametrize(
    "body",
    ['stop("Not written yet")', "{\n# Here.\nstop('not implemented')\n}", "{}", "return(NULL)"],
)
def test_a_template_is_missing(graded, body):
    result = graded(f"#\nf <- function(n) {body}")
    assert (result.outcome, result.message) == (
        "missing",
        "f is still the template, at ada.R, line 2.",
    )


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("#\nf <- function() {\n  x <- 2y\n}", 3, "unexpected symbol"),
        ("f <- function(u) {\n  if (0 < u < 1) 1\n}", 2, "unexpected '<'"),
        ("f <- function() {\n  mean(c(1, 2)\n}", 3, "unexpected '}'"),
        ("f <- function() {\n  7\n\ng <- function() 1", 1, "never closed"),
        ("f <- function() {\n  x <- “a”\n}", 2, "unexpected input"),
        ("f <- function() {\n  'abc\n}", 2, "string is never closed"),
        ("f <- function() g()\ng <- function() {\n  1 +* 2\n}", 3, r"unexpected '\*'"),
        ("K <- c(1 2)\nf <- function() K", 1, "unexpected numeric constant"),
        ("t <- 0\nfor (i in 1:3) {\n t[i] <- 2i i\n}\nf <- function() t", 3, "unexpected symbol"),
        ("f <- function(u) if (u) 1\nelse 2", 2, "unexpected 'else'"),
        ("f <- function() {\n  x <- 1 }\n  x + 1\n}", 4, "unexpected '}'"),
        ("f <- function() " + "g(" * 2000 + ")" * 2000, 1, "nested too deeply"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_syntax_error_in_what_is_needed_gives_the_line(program, source, line, message):
    with pytest.raises(Unparsable, match=message) as caught:
        program(source)
    assert str(caught.value.location) == f"ada.R, line {line}"


def test_the_notes_say_what_was_skipped(program):
    assert program("source('gone.R')\nf <- function() 7\nplot(f())\nx <- 2y").notes == [
        "Did not source gone.R, which was not handed in.",
        "Skipped code that does not parse at ada.R, line 4: unexpected symbol.",
        "Not run, since f does not need it: the top-level code in ada.R, line 3.",
    ]


def test_a_long_sum_is_not_deep(outcome):
    assert outcome("f <- function() 7" + " + 0" * 1000) == "passed"
