"""Submissions of several files, as folders and as zips."""

import os
import stat
import zipfile

import pytest

from fairdraw.submissions import limits
from fairdraw.submissions.copying import digests
from fairdraw.submissions.program import Unparsable, Unreadable
from fairdraw.submissions.submission import read_submission

ANSWER = "def f(): return 7"
WRONG = "def f(): return 1"
TEMPLATE = "def f(): raise NotImplementedError"
TOOLS = "import absent\nC = 7\ndef g(): return C\nreal = boom()\nboom(g())"

LAYOUTS = {
    "from": {"main.py": "from tools import g, real\ndef f(): return g()", "tools.py": TOOLS},
    "module": {"main.py": "import tools as t\ndef f(): return t.g().real", "tools.py": TOOLS},
    "star": {"main.py": "from tools import *\ndef f(): return g()", "tools.py": TOOLS},
    "run": {"main.py": "%run tools.py\ndef f(): return g()", "tools.py": TOOLS},
    "in the function": {"main.py": "def f():\n import tools\n return tools.g()", "tools.py": TOOLS},
    "never imported": {"main.py": "def f(): return g()", "my tools.py": TOOLS},
    "on sys.path": {"hw/main.py": "from tools import g as f", "src/tools.py": TOOLS},
    "folder": {"main.py": "import src.tools\nf = src.tools.g", "src/tools.py": TOOLS},
    "from a folder": {"main.py": "from src import tools\nf = tools.g", "src/tools.py": TOOLS},
    "relative": {"main.py": "from . import tools\nf = tools.g", "tools.py": TOOLS},
    "relative in a function": {
        "hw 1/main.py": "def f():\n from .tools import (\n  g)\n return g()",
        "hw 1/tools.py": TOOLS,
    },
    "package": {
        "main.py": "import pkg\ndef f(): return pkg.h() * pkg.tools.g() // 7",
        "pkg/__init__.py": "from .deep.inner import h\nboom()",
        "pkg/deep/inner.py": "from ..tools import g\ndef h(): return g()",
        "pkg/tools.py": TOOLS,
    },
    "through a star": {
        "main.py": "from common import *\ndef f(): return floor(tools.g())",
        "common.py": "from math import *\nimport tools",
        "tools.py": TOOLS,
    },
    "star with __all__": {
        "main.py": "C = 1\nfrom tools import *\ndef f(): return _g() * C",
        "tools.py": "__all__ = ['_g', 'other']\nC = 7\ndef _g(): return C\nother = boom()",
    },
    "whole module": {
        "main.py": "import tools\ndef f(): return getattr(tools, 'g')()",
        "tools.py": "def g(): return 7",
    },
    "set up from outside": {
        "main.py": "from tools import fill, g\nfill(7)\ndef f(): return g()",
        "tools.py": "T = []\ndef fill(x): T.append(x)\ndef g(): return T[0]",
    },
    "circular": {
        "main.py": "C = 7\ndef f():\n from tools import g\n return g()",
        "tools.py": "from main import C\ndef g(): return C",
    },
    "named as a library": {"math.py": "import math\ndef f(): return math.floor(7.5)"},
    "template beside": {"a.py": TEMPLATE, "b.py": ANSWER, "c.py": "from a import f"},
    "old version beside": {"a_old.py": WRONG, "a copy.py": WRONG, "b.py": ANSWER},
    "imported version": {"v1.py": WRONG, "v2.py": ANSWER, "z.py": "from v2 import f"},
    "unreadable beside": {"a.ipynb": "{", "b.py": ANSWER, "c.zip": "PK"},
    "ignored": {
        "__MACOSX/a.py": WRONG,
        "._a.py": WRONG,
        ".ipynb_checkpoints/a.py": WRONG,
        "env/pyvenv.cfg": "",
        "env/bin/a.py": WRONG,
        "env/lib/python3.11/site-packages/a.py": WRONG,
        "README.md": f"```python\n{WRONG}\n```",
        "report.pdf": "%PDF",
        "work/week 1/Übung.PY": ANSWER,
    },
    "inside an environment": {"pyvenv.cfg": "", "bin/a.py": WRONG, "hw/z.py": ANSWER},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(outcome, zipped, files):
    assert outcome(files) == "passed"
    assert (
        outcome(zipped({f"ada/{name}": code for name, code in files.items()}), "ada.ZIP")
        == "passed"
    )


def test_a_zip_in_a_folder_and_windows_separators(program, zipped):
    kept = program({"hw.zip": zipped({"src\\main.py": ANSWER})})
    assert kept.snippets[0].file == "hw.zip/src/main.py"


def test_the_choice_between_files_is_told(graded):
    result = graded({"a.py": ANSWER, "b.py": WRONG})
    assert result.notes == ["Graded the f at a.py, line 1, not the one at b.py, line 1."]
    assert result.doubt is None


def test_another_version_may_pass_but_the_instructor_is_told(graded):
    result = graded({"ps1_v1.py": WRONG, "ps1_v2.py": ANSWER})
    assert (result.outcome, result.binding.location.file) == ("passed", "ps1_v2.py")
    assert result.doubt == "The f at ps1_v1.py, line 1 does not pass."


@pytest.mark.parametrize(
    "path",
    [
        "'/content/k.txt'",
        r"r'C:\Users\ada\K.TXT'",
        "'https://example.org/data/k.txt'",
        "'../data/k.txt'",
        "'/content/drive/' + 'k.txt'",
        "os.path.join('C:/ada', 'k.txt')",
    ],
)
def test_a_path_on_the_students_computer_leads_to_the_file(outcome, path):
    main = f"import os\nK = int(open({path}).read())\ndef f(): return K"
    assert outcome({"main.py": main, "k.txt": "7"}) == "passed"


def test_only_mentioned_data_is_passed_on(program):
    main = (
        "import os\ndef f(): return os.path.join('data', 'a.csv'), 'b.txt', 'table'\nboom('c.csv')"
    )
    files = {
        "hw/main.py": main,
        "hw/data/a.csv": "1",
        "b.txt": "2",
        "hw/c.csv": "3",
        "hw/table": "4",
    }
    assert program(files).files == {"data/a.csv": b"1", "a.csv": b"1", "b.txt": b"2", "table": b"4"}


def test_data_is_where_the_code_looks_for_it(program):
    main = "def f(k): return './data/a.csv', f'{k}.npy'"
    files = program({"hw/src/main.py": main, "hw/data/a.csv": "1", "hw/src/0.npy": "2"}).files
    assert (files["data/a.csv"], files["0.npy"]) == (b"1", b"2")


def test_an_error_in_a_sibling_is_placed_there(program):
    with pytest.raises(Unparsable) as caught:
        program({"main.py": "from lib.tools import g\nf = g", "lib/tools.py": "x = 1\ndef g(:"})
    assert str(caught.value.location) == "lib/tools.py, line 2"


@pytest.mark.parametrize("main", ["x = 1", TEMPLATE, "import lost\ndef f(): return lost.g()"])
def test_what_may_be_in_an_unreadable_file_is_not_missing(graded, main):
    result = graded({"main.py": main, "lost.ipynb": '{"cells": ['})
    assert result.outcome == "ungraded"
    assert result.message.startswith("lost.ipynb: ")


def test_a_report_is_no_code(program, graded):
    with pytest.raises(Unreadable, match=r"no Python or R code, only report\.pdf"):
        program({"report.pdf": "%PDF"})
    assert graded({"report.pdf": "%PDF", "main.py": "x = 1"}).outcome == "missing"


@pytest.mark.skipif(os.name != "posix", reason="needs links and FIFOs")
def test_links_and_special_files_are_never_read(save, read_code, graded, program):
    decoy = save({"main.py": ANSWER, "data.csv": "decoy"}, "classmate")
    own = save({"main.py": "def g(): return 'data.csv'"})
    (own / "data.csv").symlink_to(decoy / "data.csv")
    (own / "folder").symlink_to(decoy)
    (own / "link.py").symlink_to(decoy / "main.py")
    os.mkfifo(own / "pipe.py")
    before = digests(own)
    (decoy / "main.py").write_text(WRONG)
    assert digests(own) == before
    assert read_code(own).names == {"g"}
    assert "links are never followed" in graded(own).message
    with pytest.raises(Unreadable, match="links are never followed"):
        program(own, function="g")
    for name, cause in [("folder", "link"), ("link.py", "link"), ("pipe.py", "not a regular")]:
        with pytest.raises(Unreadable, match=f"^{name}: .*{cause}"):
            read_submission(own / name)


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        *[(name, "outside") for name in ("../x.py", "/x.py", "a/../../x", "C:\\x.py", "..\\x")],
        (link("x.py"), "link"),
        ("a/" * 30 + "x.py", "folders deep"),
    ],
)
def test_a_zip_with_a_bad_member_is_refused(program, zipped, member, cause):
    with pytest.raises(Unreadable, match=rf"^ada\.zip: .*{cause}"):
        program(zipped({"main.py": ANSWER, member: "x"}), "ada.zip")


def test_the_links_of_a_zipped_environment_are_ignored(outcome, zipped):
    files = {"main.py": ANSWER, "venv/pyvenv.cfg": "", link("venv/bin/python"): "x"}
    assert outcome(zipped(files), "ada.zip") == "passed"


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("EXPANDED_BYTES", "once expanded"),
        ("FILE_BYTES", "larger than"),
        ("FILES", "files"),
        ("LINES", "lines"),
        ("TEXT_BYTES", "of scripts"),
        ("STATEMENTS", "statements"),
        ("ZIP_INDEX_BYTES", "index"),
    ],
)
def test_limits(program, zipped, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 25)
    with pytest.raises(Unreadable, match=cause):
        program(zipped({f"{k}.py": "x = 1\n" * 30 for k in range(30)}), "ada.zip")


def test_a_zip_that_understates_its_size(program, zipped):
    size = 1_234_567
    honest = zipped({"main.py": b"#" * size})
    with pytest.raises(Unreadable, match="damaged"):
        program(honest.replace(size.to_bytes(4, "little"), (9).to_bytes(4, "little")), "ada.zip")


def test_zips_that_cannot_be_opened(program, zipped):
    nested = zipped({"main.py": ANSWER})
    with pytest.raises(Unreadable, match="cut short"):
        program(nested[:-30], "ada.zip")
    with pytest.raises(Unreadable, match="unusual method"):
        program(zipped({"main.py": ANSWER}, zipfile.ZIP_BZIP2), "ada.zip")
    for _ in range(limits.ZIP_DEPTH):
        nested = zipped({"inner.zip": nested})
    with pytest.raises(Unreadable, match="nested more than"):
        program(nested, "ada.zip")


def test_absurdly_deep_folders(program):
    with pytest.raises(Unreadable, match="folders deep"):
        program({"a/" * 30 + "main.py": ANSWER})


def test_the_digest_follows_content_alone(save, tmp_path):
    files = {"main.py": ANSWER, "data.csv": "1"}
    assert digests(save(files)) == digests(save({**files, ".DS_Store": "x"}))
    others = [{**files, "data.csv": "2"}, {"main.py": ANSWER, "other.csv": "1"}, {}]
    paths = [save(files), *map(save, others), save("PK", "ada.zip"), tmp_path / "absent"]
    assert len(set(map(digests, paths))) == len(paths)
