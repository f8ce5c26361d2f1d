import shutil
import unicodedata
from pathlib import PureWindowsPath
from urllib.parse import unquote, urldefrag

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from fairdraw.reports import folder
from fairdraw.reports.files import page_names
from fairdraw.reports.folder import write_reports
from fairdraw.reports.jsonfile import from_json

AWKWARD = ["../up", "a/b", "a_b", "a\\b", "CON", "nul.txt", ".", "", "Ada", "ada", "caf\udce9"]
AWKWARD += ["é", "e\u0301", "名" * 200, "名" * 201, "100%", "a#b?c", "javascript:x"]


def test_every_link_of_the_class_page_reaches_its_student_and_exercise(
    result, results, parse, tmp_path
):
    graded = results({id: [result("λ", message=f"({n})")] for n, id in enumerate(AWKWARD)})
    write_reports(graded, tmp_path)
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"results.json", "grades.csv", "index.html", "students"}
    links = [link["href"] for link in parse((tmp_path / "index.html").read_text("utf-8")).all("a")]
    targets = [urldefrag(link) for link in links if "#" in link[1:]]
    assert len(targets) == len(AWKWARD)
    for number, (path, anchor) in enumerate(targets):
        page = parse((tmp_path / unquote(path)).read_text("utf-8"))
        assert f"({number})" in page.text
        assert page.all("section")[0]["id"] == anchor


@pytest.mark.parametrize("id", ["ada", "007", "Zoë Müller", "अनिल", "o'neil, j.", "console"])
def test_a_safe_id_is_the_name_of_its_page(results, id):
    assert page_names(results({id: [], "other": []}))[id] == f"{id}.html"


@settings(max_examples=40)
@given(st.data())
def test_names_are_safe_and_distinct_on_any_file_system(results, tricky_text, data):
    ids = data.draw(st.lists(tricky_text, max_size=4)) + AWKWARD
    names = page_names(results({spelling: [] for id in ids for spelling in (id, id.upper())}))
    folded = {unicodedata.normalize("NFC", name).lower() for name in names.values()}
    assert len(folded) == len(names)
    for name in names.values():
        assert PureWindowsPath(name).name == name
        assert name.split(".")[0].upper() not in {"", "CON", "NUL"}
        assert not set(name) & set('<>:"|?*\x00\n\x1b')
        assert len(name.encode()) < 200


def test_grading_again_removes_our_stale_pages_and_nothing_else(result, results, tmp_path):
    write_reports(results({"ada": [result()], "bo": [result()], "a/b": [result()]}), tmp_path)
    students = tmp_path / "students"
    shutil.copy(students / "bo.html", students / "bo-appeal.html")
    (students / "notes.html").write_text("<p>Mine</p>")
    (students / "old.html").mkdir()
    write_reports(results({"ada": [result()]}), tmp_path)
    left = {path.name for path in students.iterdir()}
    assert left == {"ada.html", "bo-appeal.html", "notes.html", "old.html"}


def test_grading_again_renders_only_the_pages_that_would_change(course, tmp_path, monkeypatch):
    def rendered(results):
        ids = []
        monkeypatch.setattr(folder, "student_page", lambda _, each: ids.append(each.id) or "page")
        write_reports(results, tmp_path)
        return ids

    ada, *others = course.submissions
    assert len(rendered(course)) == 5
    assert rendered(replace(course, seed=2)) == []
    commented = replace(course, submissions=[replace(ada, comment="Good."), *others])
    assert rendered(commented) == ["ada"]
    (tmp_path / "students" / "007.html").write_text("cut sh")
    (tmp_path / "students" / "cyrus.html").unlink()
    assert rendered(commented) == ["007", "cyrus"]
    assert len(rendered(replace(commented, statements={}))) == 5
    monkeypatch.setattr(folder, "_renderer", lambda: b"a later version")
    assert len(rendered(replace(commented, statements={}))) == 5


def test_a_fault_in_rendering_loses_no_result(course, tmp_path, monkeypatch):
    for rendering in "grades_csv", "student_page", "class_page":
        monkeypatch.setattr(folder, rendering, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_reports(course, tmp_path)
    assert from_json((tmp_path / "results.json").read_bytes()) == course
