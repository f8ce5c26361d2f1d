"""One R process that stands in for the worker, and for R's own parser."""

import shutil
import subprocess

import pytest

from fairdraw.submissions.submission import read_submission

SERVER = r"""
local({
  requests <- file("stdin", "r")
  while (length(folder <- readLines(requests, 1))) {
    setwd(folder)
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    answer <- tryCatch(
      eval(parse("request.R", encoding = "UTF-8"), globalenv()),
      error = function(error) paste("error:", conditionMessage(error))
    )
    cat(gsub("\n", " ", answer), "\n")
    flush(stdout())
  }
})
"""


@pytest.fixture(scope="session")
def in_r(require, save):
    """The printed value of some code, run beside some files."""
    require(shutil.which("Rscript"), "R")
    command = ["Rscript", "--vanilla", str(save(SERVER, "server.R"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", errors="replace", **pipes) as r:

        def evaluate(code, files=None):
            print(save({"request.R": code.encode(), **(files or {})}), file=r.stdin, flush=True)
            return r.stdout.readline().strip()

        yield evaluate


@pytest.fixture(scope="session")
def program(save):
    def read(content, name=None, function="f"):
        name = name or ("ada" if isinstance(content, dict) else "ada.R")
        return read_submission(save(content, name)).program(function)

    return read


@pytest.fixture(scope="session")
def run(in_r):
    """Call a program's function. Unlike the worker it skips nothing, so a kept demo raises."""

    def call(program):
        sources = [statement.source for statement in program.statements]
        return in_r("\n".join([*sources, f"`{program.function}`()"]), program.files)

    return call
