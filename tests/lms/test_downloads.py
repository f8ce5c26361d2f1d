"""Synthetic bulk downloads, each read both zipped and unzipped."""

import itertools
import os
import shutil
import subprocess

import pytest

from fairdraw.errors import InputError
from fairdraw.lms.downloads import latest_uploads, read_download
from fairdraw.lms.roster import Roster, Student
from fairdraw.submissions import copying, limits
from fairdraw.submissions.copying import digests
from fairdraw.submissions.files import list_files
from fairdraw.submissions.program import Unreadable


def contents(path):
    return {file.name: file.read().decode() for file in list_files(path)}


@pytest.fixture(params=["zip", "folder", "wrapped zip", "wrapped folder"])
def read(request, save, zipped):
    """The files and the hand-in of each submission, by id."""

    def read(files):
        files = {"export/" * ("wrapped" in request.param) + name: files[name] for name in files}
        path = save(zipped(files), "class.zip") if "zip" in request.param else save(files)
        with read_download(path) as found:
            return (
                {id: contents(each.path) for id, each in latest_uploads(found).items()},
                {id: each.upload.hand_in() for id, each in latest_uploads(found).items()},
            )

    return read


def test_canvas(read):
    files, hand_ins = read(
        {
            "nordmannkåre_LATE_4711_90210_ps_1-1.py": "import tools; open('set-2.csv')",
            "nordmannkåre_LATE_4711_90211_tools-1.py": "b",
            "nordmannkåre_LATE_4711_90212_set-2.csv": "c",
            "liwei_12_800_ps1.py": "old",
            "liwei_12_1000_ps1.py": "new",
            "liwei_13_text.html": "d",
            "LATE_anon_x7Gq2_55_ps1.py": "e",
            "emailed.py": "f",
        }
    )
    assert files == {
        "anon_x7Gq2": {"ps1.py": "e"},
        "emailed": {"emailed.py": "f"},
        "liwei_12": {"ps1.py": "new"},
        "liwei_13": {"text.html": "d"},
        "nordmannkåre_4711": {
            "ps_1-1.py": "import tools; open('set-2.csv')",
            "tools.py": "b",
            "set-2.csv": "c",
        },
    }
    assert [id for id, h in hand_ins.items() if h.late] == ["anon_x7Gq2", "nordmannkåre_4711"]
    assert hand_ins["liwei_12"].platform_id == "12"
    assert hand_ins["liwei_12"].feedback_names == ["liwei_12_1000_feedback.html"]


@pytest.mark.parametrize(
    "names",
    [
        ["hw_2026_10_ada.py", "hw_2026_10_bo.py"],
        ["ada_2026_10_hw.py", "bo_2026_11_hw.py"],
        ["ps_1_20260001_ada.py", "ps_1_20260002_bo.py"],
        ["ps_1_2026_20260001_ada.py", "ps_1_2026_20260002_bo.py"],
        ["ada_ps1_final_2026-10-01-10-00-00.txt", "bo_ps1_final_2026-10-01-10-00-00.txt"],
    ],
)
def test_plain_names_that_look_like_a_platforms(save, names):
    with read_download(save(dict.fromkeys(names, ""))) as found:
        assert [each.upload.hand_in().platform for each in found] == [None, None]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(read, joint):
    files, hand_ins = read(
        {
            f"Ada King_31_assignsubmission_file{joint}ps_1.py": "a",
            f"Ada King_31_assignsubmission_file{joint}tools.py": "b",
            f"Ada King_31_assignsubmission_onlinetext{joint}onlinetext.html": "c",
            f"Ada King_32_assignsubmission_file{joint}ps_1.py": "d",
        }
    )
    assert files == {
        "Ada King_31": {"ps_1.py": "a", "tools.py": "b", "onlinetext.html": "c"},
        "Ada King_32": {"ps_1.py": "d"},
    }
    first = hand_ins["Ada King_31"]
    assert (first.platform_id, first.people[0].name) == ("31", "Ada King")
    assert first.feedback_names == [f"Ada King_31_assignsubmission_file{joint}feedback.html"]


def test_a_moodle_download_of_one_student(read):
    files, _ = read({f"张三_31_assignsubmission_file/{name}": "" for name in ("a.py", "b.py")})
    assert files == {"张三_31": {"a.py": "", "b.py": ""}}


@pytest.mark.parametrize(("word", "colon"), [("attempt", ": "), ("尝试", "："), ("forsøk", ": ")])
def test_blackboard(read, word, colon):
    first, last = (f"PS_1_s_ada_{word}_2026-10-0{day}-23-59-01" for day in (4, 5))
    receipt = f"N{colon}Ada (s_ada)\n\nF{colon}\n\tO{colon}øving.py\n\tF{colon}{last}_c3b8ving.py"
    files, hand_ins = read(
        {
            f"{first}_old.py": "a",
            f"{last}_c3b8ving.py": "b",
            f"{last}_data_1.txt": "c",
            f"{last}.txt": receipt,
            f"PS_1_bo_li_{word}_2026-10-01-08-00-00_ps1.py": "d",
        }
    )
    assert files == {"bo_li": {"ps1.py": "d"}, "s_ada": {"øving.py": "b", "data_1.txt": "c"}}
    ada = hand_ins["s_ada"]
    assert (ada.time, ada.attempts, ada.people[0].name) == ("2026-10-05T23:59:01", 2, "Ada")


METADATA = """---
submission_101:
  :submitters:
  - :name: Ada King
    :sid: 0071
    :email: ada@example.edu
  - :name: Bo Li
    :sid:
    :email: bo@example.edu
  :results:
    tests:
    - output: 'two lines

'
    - output: |
        submission_102:
          :created_at: never
  :created_at: 2026-10-05 23:10:11.123456000 -07:00
  :history:
  - :created_at: 2026-10-01 10:00:00.000000000 Z
submission_102:
  :submitters:
  - :name: Cy Ng
  :created_at: 2026-10-06 01:00:00.000000000 Z
"""


def test_gradescope(read):
    export = {"submission_101/a.py": "a", "submission_102/src/b.py": "b"}
    files, hand_ins = read(export | {"submission_metadata.yml": METADATA})
    assert files == {"0071+bo@example.edu": {"a.py": "a"}, "Cy Ng": {"src/b.py": "b"}}
    assert [h.attempts for h in hand_ins.values()] == [2, 1]
    assert [h.time for h in hand_ins.values()] == [
        "2026-10-05T23:10:11-07:00",
        "2026-10-06T01:00:00+00:00",
    ]
    with pytest.raises(InputError, match=r"submission_metadata\.yml is damaged"):
        read(export | {"submission_metadata.yml": "a: ["})


def test_a_gradescope_submission_without_files_spoils_no_other(save):
    export = save({"submission_101/a.py": "a", "submission_metadata.yml": METADATA})
    with read_download(export) as found:
        assert [contents(each.path) for each in found] == [{"a.py": "a"}, {}]


def test_repositories_give_their_time_and_run_nothing(save, require):
    git = require(shutil.which("git"), "git")
    folder = save({"ps1-ada/a.py": "a", "ps1-bo/.git/HEAD": "damaged", "ps1-bo/b.py": "b"})
    when = {"GIT_COMMITTER_DATE": "2026-10-05T23:10:11+08:00", "GIT_CONFIG_GLOBAL": os.devnull}
    for command in "init", "add .", "-c user.name=A -c user.email=a@b commit -m Answer", "gc":
        arguments = [git, "-C", folder / "ps1-ada", *command.split()]
        subprocess.run(arguments, env=os.environ | when, check=True, capture_output=True)
    with (folder / "ps1-ada/.git/config").open("a") as config:
        config.write(f'[core]\nfsmonitor = "touch {folder}/ran"\n[whoever reads this fails')
    with read_download(folder) as found:
        assert {
            id: (each.upload.hand_in().time, contents(each.path))
            for id, each in latest_uploads(found).items()
        } == {
            "ps1-ada": ("2026-10-05T23:10:11+08:00", {"a.py": "a"}),
            "ps1-bo": (None, {"b.py": "b"}),
        }
    assert not (folder / "ran").exists()


def test_a_bad_member_spoils_one_students_work(save, zipped):
    files = {f"{name}_assignsubmission_file/a.py": "a" for name in ("Ada_1", "Bo_2")}
    files |= {"Bo_2_assignsubmission_onlinetext/../../x": ""}
    with read_download(save(zipped(files), "class.zip")) as found:
        assert contents(latest_uploads(found)["Ada_1"].path) == {"a.py": "a"}
        with pytest.raises(Unreadable, match="outside"):
            list_files(latest_uploads(found)["Bo_2"].path)


def test_a_copy_reads_as_the_original_and_follows_no_link(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    original = save({"a.py": "a", "src/large.csv": "1" * 11, ".git/config": "ignored"})
    (original / "link.py").symlink_to(save("secret"))
    items = copying.packed(original)
    assert [item.content for item in items if isinstance(item.content, bytes)] == [b"a"]
    for item in items:
        copying.write(item, tmp_path)
    assert digests(tmp_path / original.name) == digests(original)


def test_names_that_the_disk_cannot_tell_apart_are_unpacked_apart(save, zipped, monkeypatch):
    def ignoring_case(path):
        return path.name.lower() in {each.name.lower() for each in path.parent.glob("*")}

    monkeypatch.setattr("fairdraw.lms.downloads.lexists", ignoring_case)
    download = save(zipped({"Ada.py": "a", "ada.py": "b", "bo.py": "c"}), "class.zip")
    with read_download(download) as found:
        homes = {id: each.path.parent for id, each in latest_uploads(found).items()}
    assert homes["Ada"] == homes["bo"] != homes["ada"]


def test_a_canvas_groups_name_may_end_in_a_number(read):
    names = "team_1_4711_9001_a.py", "team_12_LATE_4713_9002_a.py", "bo_4715_9003_2026_a.py"
    files, _ = read(dict.fromkeys(names, ""))
    assert {id: [*each] for id, each in files.items()} == {
        "bo_4715": ["2026_a.py"],
        "team_12_4713": ["a.py"],
        "team_1_4711": ["a.py"],
    }


def uploads(path, **options):
    with read_download(path, **options) as found:
        return [(each.upload, contents(each.path)) for each in found]


def ids(path, **options):
    return [upload.id for upload, _ in uploads(path, **options)]


def test_canvas_from_the_ninth_upload_of_a_name(read):
    uuid = "3f2a9c1e-0b7d-4c55-9a3e-7d1f0c2b6e44"
    names = f"tools-{uuid}.py", f"data-{uuid}.tar.gz", "sets-7.tar.gz"
    files = {f"bo_4712_900{n}_{name}": "open('sets.tar.gz')" for n, name in enumerate(names)}
    assert set(read(files)[0]["bo_4712"]) == {"tools.py", "data.tar.gz", "sets.tar.gz"}


def test_canvas_takes_feedback_by_its_first_two_numbers(read):
    _, hand_ins = read({"team_1_4711_9001_a.py": "", "libo_4712_text.html": ""})
    assert [each.feedback_names for each in hand_ins.values()] == [
        [],
        ["team1_4711_9001_feedback.html"],
    ]


def test_the_test_student_is_no_part_of_a_class(read):
    trial = {"studenttest_4799_9001_a.py": ""}
    assert list(read(trial | {"libo_4712_9002_a.py": ""})[0]) == ["libo_4712"]
    assert list(read(trial)[0]) == ["studenttest_4799"]


def test_blackboard_gives_every_attempt_in_order(save):
    names = [f"PS1_ada_attempt_2026-10-0{day}-23-59-01_a.py" for day in (5, 4)]
    (first, old), (last, new) = uploads(save(dict(zip(names, ["new", "old"], strict=True))))
    assert (old, new) == ({"a.py": "old"}, {"a.py": "new"})
    assert (first.account, last.outranks(first), first.outranks(last)) == (
        last.account,
        True,
        False,
    )


def test_gradescope_says_which_attempt_is_active_whichever_export_is_read_last(save):
    def export(active, *others):
        history = "".join(f"  - :id: 9\n    :created_at: 2026-10-0{n} 10:00:00 Z\n" for n in others)
        metadata = (
            f"submission_{active}:\n  :submitters:\n  - :name: Ada\n"
            f"  :created_at: 2026-10-0{active} 10:00:00 Z\n  :history:\n{history}"
        )
        [(upload, _)] = uploads(save({"submission_metadata.yml": metadata}))
        return upload

    # She uploads twice, goes back to the first, and then uploads a third.
    exports = [export(1), export(2, 1), export(1, 2), export(3, 1, 2)]
    for (i, one), (j, other) in itertools.permutations(enumerate(exports), 2):
        if one.platform_id != other.platform_id:
            assert one.outranks(other) == (i > j)


@pytest.mark.parametrize("joint", [" - ", "/"])
def test_brightspace(read, save, joint):
    old, new = (
        f"184213-502117 - Ada King - Oct {t}" for t in ("4, 2026 900 AM", "10, 2026 1205 AM")
    )
    download = {
        "index.html": "",
        f"{old}{joint}ps1.py": "old",
        f"{new}{joint}ps1 - 2026.py": "a",
        f"{new}{joint}tools.py": "b",
        f"77-502117 - Red - Bo Li - 5 oktober 2026 2359{joint}ps1.py": "c",
    }
    files, hand_ins = read(download)
    assert files == {
        "Ada King_184213": {"ps1 - 2026.py": "a", "tools.py": "b"},
        "Red_77": {"ps1.py": "c"},
    }
    assert hand_ins["Ada King_184213"].feedback_names == [f"{new}{joint}feedback.html"]
    assert [upload.time for upload, _ in uploads(save(download))] == [
        *("2026-10-04T09:00:00", "2026-10-10T00:05:00", "2026-10-05T23:59:00")
    ]


def test_a_brightspace_download_of_one_student(read):
    files, _ = read({f"1-2 - Ada - Oct 4, 2026 900 AM/{name}": "" for name in ("a.py", "b.py")})
    assert files == {"Ada_1": {"a.py": "", "b.py": ""}}


NBGRADER = {
    "ada/ps1/a.py": "a",
    "ada/ps1/timestamp.txt": "2026-10-05 21:10:11.123456 UTC",
    "bo/ps1/a.py": "b",
    "bo/ps1/timestamp.txt": "2026-10-06 08:00:00",
    "cy/ps1/a.py": "c",
}


def test_nbgrader(read):
    files, hand_ins = read(NBGRADER)
    assert files == {"ada": {"a.py": "a"}, "bo": {"a.py": "b"}, "cy": {"a.py": "c"}}
    assert [each.time for each in hand_ins.values()] == [
        *("2026-10-05T21:10:11+00:00", "2026-10-06T08:00:00+00:00", None)
    ]


def test_one_of_nbgraders_assignments_is_never_guessed(save):
    second = {"ada/ps2/a.py": "d", "di/ps2/a.py": "e", "di/ps2/timestamp.txt": "junk"}
    submitted = save(NBGRADER | second, "submitted")
    with pytest.raises(InputError, match=r"several assignments: ps1, ps2.*submitted.ps1"):
        ids(submitted, titles=["Problem set 2"])
    assert ids(submitted / "ps1") == ["ada", "bo", "cy"]
    assert [files for _, files in uploads(submitted, titles=["PS 2"])] == [
        {"a.py": "d"},
        {"a.py": "e"},
    ]


ANSWER = "def f(): pass"
ROSTER = Roster([Student(f"1000{n}", username=id) for n, id in enumerate(["bo", "cy", "di"])], None)


@pytest.mark.parametrize("options", [{"known": ["ada"]}, {"roster": ROSTER}])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cy/answers.py": ANSWER, "cy/tools.py": "def g(): pass"}, ["cy"]),
        ({"week 2/bo.py": ANSWER, "week 2/di.py": ANSWER}, ["bo", "di"]),
        ({"week 2/bo/a.py": "", "week 2/di.zip": ""}, ["bo", "di"]),
        ({"late/bo.py": ANSWER, "late/di.pdf": ""}, ["bo", "di"]),
    ],
)
def test_a_zip_of_late_work(save, zipped, options, files, expected):
    with read_download(save(zipped(files), "more.zip"), **options) as found:
        assert [each.upload.id for each in found] == expected


def test_a_students_own_zip_or_folder_as_the_download(save, zipped):
    files = {"draft.py": ANSWER, "final.py": ANSWER}
    for download in save(zipped(files), "cy.zip"), save(files, "cy"):
        [(upload, own)] = uploads(download, roster=ROSTER)
        assert (upload.id, own) == ("cy", files)


@pytest.mark.parametrize(
    ("late", "options", "expected"),
    [
        ({"late/bo.py": "", "late/di.py": ""}, {}, ["bo", "di"]),
        ({"Late work/libo_4712_9002_a.py": ""}, {}, ["libo_4712"]),
        ({"nachgereicht/bo.py": "", "nachgereicht/di.py": ""}, {"roster": ROSTER}, ["bo", "di"]),
        ({"ed/draft.py": ANSWER, "ed/final.py": ANSWER}, {"roster": ROSTER}, ["ed"]),
    ],
)
def test_a_folder_of_late_work_among_the_class(save, late, options, expected):
    assert ids(save({"ada/a.py": ""} | late), **options) == ["ada", *expected]


def test_a_zip_of_late_work_among_the_class(save, zipped):
    download = save({"ada.py": "a", "late.zip": zipped({"ada.py": "b", "bo.py": "c"})})
    assert [(upload.account, files) for upload, files in uploads(download)] == [
        ("file:ada", {"ada.py": "a"}),
        ("file:ada", {"ada.py": "b"}),
        ("file:bo", {"bo.py": "c"}),
    ]
