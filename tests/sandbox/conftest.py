import ast
import os
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fairdraw
from fairdraw.sandbox.confinement.jail import build_jail
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, self_check_sandbox, unconfined_plan
from fairdraw.submissions.program import Program, Snippet


def program_of(source, files):
    source = "import os, sys, time, numpy as np\n" + textwrap.dedent(source)
    tree = ast.parse(source)
    statements = [Snippet(ast.unparse(node), "ada.py", None, node.lineno) for node in tree.body]
    imports = [a.name for n in ast.walk(tree) if isinstance(n, ast.Import) for a in n.names]
    return Program("f", statements, imports=imports, files=files)


def r_program_of(source, files):
    """Blank lines part the statements."""
    statements, line = [], 1
    for text in textwrap.dedent(source).lstrip("\n").split("\n\n"):
        statements.append(Snippet(text, "ada.R", None, line))
        line += text.count("\n") + 2
    return Program("f", statements, files=files, language="r")


def caller(sandbox, program_of=program_of):
    @contextmanager
    def load(
        source, parameters=(), *, may_use=None, seed=0, files=None, indices=(), given=None, **limits
    ):
        program = program_of(source, files or {})
        job = Load(program, [*parameters], seed, may_use, [], indices=frozenset(indices))
        with sandbox.runner(job, Limits(**limits), np.random.default_rng(seed), given) as runner:
            yield runner

    def call(source, arguments=None, **options):
        with load(source, [*(arguments or {}), "rng"], **options) as runner:
            return runner.call(arguments or {})

    return SimpleNamespace(
        load=load, call=call, in_r=lambda: caller(sandbox, r_program_of), sandbox=sandbox
    )


@pytest.fixture(scope="session")
def data_files(tmp_path_factory):
    file = tmp_path_factory.mktemp("course") / "given.csv"
    file.write_text("3\n4\n")
    return {"given.csv": file, "data/given.csv": file}


@pytest.fixture(scope="session")
def worker(data_files):
    """Calls a function `f` under the best confinement that this host has."""
    with unconfined_plan(data_files) as bare:
        plan, findings, _ = confine(bare, [])
        with Sandbox(plan) as sandbox:
            yield SimpleNamespace(**vars(caller(sandbox)), holds=findings.holds, plan=plan)


@pytest.fixture(scope="session")
def jailed(data_files):
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root can enter a jail")

    with unconfined_plan(data_files) as bare:
        plan = Plan("jail", bare.root)
        build_jail(Path(plan.root), [Path(fairdraw.__file__).parent])
        with Sandbox(plan) as sandbox:
            yield SimpleNamespace(**vars(caller(sandbox)), holds=True, plan=plan)


@pytest.fixture(params=["worker", "jailed"])
def confined(request, require):
    found = request.getfixturevalue(request.param)
    require(found.holds, "a host that can confine")
    return found


@pytest.fixture
def unforked(data_files, monkeypatch):
    monkeypatch.setenv("FAIRDRAW_NO_FORK", "1")
    with unconfined_plan(data_files) as plan, Sandbox(plan) as sandbox:
        yield caller(sandbox)


@pytest.fixture(scope="session")
def self_checking(data_files):
    with self_check_sandbox() as sandbox:
        sandbox.add_data(data_files)
        yield caller(sandbox)


@pytest.fixture(scope="session")
def under():
    """Makes a caller in a sandbox of the test's own, or under its plan."""

    @contextmanager
    def start(own):
        with Sandbox(own) if isinstance(own, Plan) else own as sandbox:
            yield caller(sandbox)

    return start
