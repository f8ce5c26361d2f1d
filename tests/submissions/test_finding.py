import os
import sys
from contextlib import contextmanager

import pytest

from fairdraw.errors import InputError
from fairdraw.lms.downloads import latest_uploads, read_download
from fairdraw.submissions.copying import digests
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.submission import read_submission

ANSWER = "def f(): return 7"
CLASS = {
    "cy.v2/main.py": ANSWER,
    "ada.py": ANSWER,
    "ada.qmd": "",
    "bo.pdf": "%PDF",
    "zoë.PY": ANSWER,
    **dict.fromkeys([".DS_Store", "Thumbs.db", "__MACOSX/._ada.py", "__pycache__/a.pyc"], ""),
}
IDS = ["ada.py", "ada.qmd", "bo", "cy.v2", "zoë"]


@contextmanager
def find_submissions(path):
    with read_download(path) as found:
        yield {id: submission.path for id, submission in latest_uploads(found).items()}


def ids(path):
    with find_submissions(path) as found:
        return list(found)


def test_a_folder(save):
    assert ids(save(CLASS)) == IDS


@pytest.mark.parametrize("wrapper", ["", "week 1/"])
def test_a_zip_is_as_its_folder_while_the_context_lasts(save, zipped, wrapper):
    archive = save(zipped({wrapper + name: code for name, code in CLASS.items()}), "class.zip")
    with find_submissions(archive) as found, find_submissions(save(CLASS)) as plain:
        assert list(found) == IDS
        assert list(map(digests, found.values())) == list(map(digests, plain.values()))
        assert [cell.text for cell in read_submission(found["cy.v2"]).cells] == [ANSWER]
    assert not any(path.exists() for path in found.values())


@pytest.mark.parametrize("name", ["ada/main.py", "class/ada.py"])
def test_a_class_of_one(save, zipped, name):
    assert ids(save(zipped({name: ""}), "class.zip")) == ["ada"]


@pytest.mark.parametrize("wrapper", ["", "week 1/"])
@pytest.mark.parametrize("member", ["bo/../../../x.py", "bo/" + "a" * 300, "bo/main.py/x"])
def test_a_bad_member_refuses_one_submission(save, zipped, member, wrapper):
    files = {"ada.py": ANSWER, "bo/main.py": ANSWER, member: "x"}
    archive = save(zipped({wrapper + name: code for name, code in files.items()}), "class.zip")
    with find_submissions(archive) as found:
        assert list(found) == ["ada", "bo"]
        assert [cell.text for cell in read_submission(found["ada"]).cells] == [ANSWER]
        with pytest.raises(Unreadable, match=r"^bo"):
            read_submission(found["bo"])


def test_an_escaping_member_is_a_submission_of_its_own(save, zipped):
    archive = save(zipped({"ada.py": ANSWER, "../bo.py": "x"}), "class.zip")
    with find_submissions(archive) as found:
        assert [cell.text for cell in read_submission(found["ada"]).cells] == [ANSWER]
        with pytest.raises(Unreadable, match="outside"):
            read_submission(found["bo"])


def test_no_id_is_lost(save):
    files = dict.fromkeys(["a/x.py", "a.py", "a.py.txt", "a.zip"], "")
    assert ids(save(files)) == ["a", "a.py", "a.py.txt", "a.zip"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_text(save):
    folder = save(
        {os.fsdecode(name): ANSWER for name in (b"jos\xe9.py", b"jos\xe8.py", b"a\nb.py")}
    )
    with find_submissions(folder) as found:
        assert list(found) == ["a\\nb", "jos\\xe8", "jos\\xe9"]
        assert read_submission(found["jos\\xe9"]).cells[0].file == "jos\\xe9.py"


def test_what_is_not_a_class(save):
    for path, message in [
        (save({}, "handins").with_name("handin"), "no such folder or zip. Did you mean 'handins'"),
        (save({".DS_Store": ""}), "holds no submissions"),
        (save(ANSWER), "not a folder or a zip"),
        (save("PK", "class.zip"), "damaged"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}.*{message}"):
            ids(path)


def test_a_report_goes_with_the_code_of_its_name(save):
    files = {"007.PDF": "%PDF", "007.py": ANSWER, "008/a.py": ANSWER, "008.html": "<html>"}
    with find_submissions(save(files)) as found:
        assert [sorted(os.listdir(path)) for path in found.values()] == [  # noqa: PTH208
            ["007.PDF", "007.py"],
            ["008.html", "a.py"],
        ]
        assert list(found) == ["007", "008"]
