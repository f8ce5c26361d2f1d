"""Synthetic rosters, and whose work is whose."""

import pytest

from fairdraw.errors import InputError
from fairdraw.grading.attribution import Attempt, attribute
from fairdraw.lms.matching import identify
from fairdraw.lms.roster import Student
from fairdraw.lms.roster_file import read_roster
from fairdraw.reports.records import HandIn, Person

CLASS = """Student ID,Name,Email,Username,Canvas ID,Group
00071,Ada King,ada@example.edu,ada-k,11,Red
00072,Bo Li,bo@example.edu,bo,12,red
00073,Cy Ng,cy@example.edu,cy,13,
00074,Di Om,di@example.edu,di,14,
"""


@pytest.fixture
def roster(tmp_path):
    def read(text=CLASS):
        (tmp_path / "roster.csv").write_text(text, "utf-8")
        return read_roster(tmp_path / "roster.csv")

    return read


def work(id, platform=None, account="", name="", time=None, people=None, run=1, **fields):
    people = people or [Person(id=id, name=name)]
    hand_in = HandIn(people=people, platform=platform, platform_id=account, time=time)
    key = fields.pop("key", id)
    return Attempt(id=id, hand_in=hand_in, source=f"{run}", run=run, key=key, content=key, **fields)


def people(attribution):
    return {id: [p.id for p in w.hand_in.people] for id, w in attribution.works.items()}


@pytest.mark.parametrize(
    ("text", "student"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,PS1 (9)\n,,,,,Manual Posting\n"
            '    Points Possible,,,,,10\n"King, Ada",11,007,ada,A,\n"Student, Test",99,,f0,A,',
            Student("007", "King, Ada", username="ada", lms_id="11"),
        ),
        (
            "Identifier,Full name,Email address,Status,Grade,Last modified (submission)\n"
            'Participant 11,Ada King,a@example.edu,,,"Monday, 5 October 2026, 3:04 PM"',
            Student(
                "a@example.edu", "Ada King", "a@example.edu", "", "11", "", "2026-10-05T15:04:00"
            ),
        ),
        (
            "Kennung;Vollständiger Name;Adresse;Status;Bewertung\n"
            "Teilnehmer/in11;Ada King;a@example.edu;;",
            Student("a@example.edu", "Ada King", "a@example.edu", lms_id="11"),
        ),
        (
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"\n"King"\t"Ada"\t"ada"\t"007"',
            Student("007", "Ada King", username="ada"),
        ),
        (
            "Status,Grade,Full name,Identifier,ID number\n,,Ada King,Participant 11,007",
            Student("007", "Ada King", lms_id="11"),
        ),
        ("Student,ID,Section\nAda King,007,A", Student("007", "Ada King")),
        ("计算统计 名单\n学号,姓名,小组\n007,张三,甲", Student("007", "张三", group="甲")),
    ],
)
def test_a_platforms_file_serves_as_a_roster(roster, text, student):
    assert roster(text).students == [student]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,group\n1,A\n\n1,B", "row 4: 1 is in two groups: 'B' here, and 'A' in row 2"),
        ("id,name\n1,Ada\n1,Bo", "row 3: 1 is also the id of 'Ada'"),
        ("id,name\n2.1E+09,Ada", "row 2: .* A spreadsheet has rounded it"),
        ("id,group\n,A", "row 2: it has no id"),
        ("id,name", "lists no students"),
        ("007,Ada\n008,Bo", "no column is called 'id'"),
    ],
)
def test_a_bad_roster(roster, text, message):
    with pytest.raises(InputError, match=message):
        roster(text)


@pytest.mark.parametrize(
    "handed",
    [
        *map(work, ["00073", "73", "CY", "Cy Ng", "ng_cy", "ps1_00073_final"]),
        work("course-ps1-cy", "git"),
        work("other_13", "canvas", "13", "other"),
        work("Cy Ng_900", "moodle", "900", "Cy Ng"),
        work("cy", "blackboard", "cy"),
        work("x", "gradescope", people=[Person(id="x", email="Cy@example.edu")]),
    ],
    ids=lambda handed: handed.id,
)
def test_each_way_to_name_a_student(roster, handed):
    attribution = attribute([handed], roster())
    assert (people(attribution), attribution.unknown) == ({"00073": ["00073"]}, [])
    assert [person.id for person in attribution.absent] == ["00071", "00072", "00074"]


@pytest.mark.parametrize(
    "works",
    [
        [work("ps1-73")],
        [work("ngcy_99", "canvas", "99", "ngcy")],
        [work("Cy Ng_1", "moodle", "1", "Cy Ng"), work("Cy Ng_2", "moodle", "2", "Cy Ng", run=2)],
        [work("00073_a"), work("00073_b")],
    ],
)
def test_doubtful_work_is_graded_and_given_to_nobody(roster, works):
    attribution = attribute(works, roster())
    assert attribution.unknown == list(attribution.works) == [w.id for w in works]
    assert len(attribution.absent) == 4


@pytest.mark.parametrize(
    "works",
    [
        [work("libo_12", "canvas", "12")],
        [work("Red_13", "moodle", "13", "Red")],
        [work("Red-Bo Li_900", "moodle", "900", "Red-Bo Li")],
        [work("ps1-red", "git")],
        [work("ada-k", key="same"), work("bo", key="same")],
    ],
)
def test_a_group_shares_one_submission(roster, works):
    assert people(attribute(works, roster())) == {"Red": ["00071", "00072"]}


def test_a_groups_latest_attempt_counts_even_from_an_older_download(roster):
    early = work("bo", "blackboard", "bo", time="2026-10-01T10:00:00", run=2)
    late = work("ada-k", "blackboard", "ada-k", time="2026-10-02T10:00:00")
    counted = attribute([early, late], roster()).works["Red"]
    assert (counted.key, counted.hand_in.attempts) == ("ada-k", 2)


def test_a_group_with_no_known_latest_is_refused_unless_graded_individually(roster):
    works = [work("ada-k"), work("bo")]
    with pytest.raises(InputError, match="ada-k and bo are one group's but differ"):
        attribute(works, roster())
    assert list(attribute(works, roster().without_groups()).works) == ["00071", "00072"]


def test_teams_that_worked_alone_are_not_made_to_share(roster):
    teams = roster("username,team\n" + "".join(f"s{n},T{n // 2}\n" for n in range(6)))
    works = [work(f"s{n}", "blackboard", f"s{n}", time=f"2026-10-0{n + 1}") for n in range(6)]
    with pytest.raises(InputError, match="in 3 of 3 groups"):
        attribute(works, teams)


def test_partners_on_gradescope(roster):
    def pair(*ids):
        return work("+".join(ids), "gradescope", ids[0], people=[Person(id=id) for id in ids])

    attribution = attribute([pair("00073", "guest")], roster())
    assert (people(attribution), attribution.unknown) == ({"00073": ["00073", "guest"]}, ["00073"])
    with pytest.raises(InputError, match="00074 is in two groups"):
        attribute([pair("00073", "00074"), pair("00074", "00071")], roster())


def test_a_roster_pasted_from_markdown_gains_no_students(roster):
    plain = roster().students
    assert roster(f"```csv\n{CLASS}```\n").students == plain
    header, *rows = (f"| {line.replace(',', ' | ')} |\n" for line in CLASS.splitlines())
    assert roster("".join([header, "| --- " * 6 + "|\n", *rows])).students == plain


@pytest.mark.parametrize(("platform", "name"), [("canvas", "teamred"), ("moodle", "Team Red")])
def test_a_group_is_known_as_the_platform_spells_it(roster, platform, name):
    listed = roster("id,group\n1,Team_Red\n2,Team_Red\n3,")
    assert people(attribute([work("x", platform, "9", name)], listed)) == {"Team_Red": ["1", "2"]}


def test_a_moodle_groups_number_is_not_taken_for_a_participants(roster):
    listed = roster("id,participant id,group\n1,3,Lone\n2,4,")
    [solo] = attribute([work("Lone_4", "moodle", "4", "Lone")], listed).works.values()
    assert identify(Person(id="someone"), solo.hand_in, listed) is None


def test_another_roster_finds_each_member_and_not_the_uploader_twice(roster):
    pair = [Person(id="ada-k"), Person(id="bo")]
    hand_in = HandIn(people=pair, platform="canvas", platform_id="11")
    assert [identify(each, hand_in, roster()).id for each in pair] == ["00071", "00072"]


def test_an_email_tells_namesakes_apart_in_another_roster(roster):
    listed = roster("id,name,email\n1,Wei Li,a@example.edu\n2,Wei Li,b@example.edu")
    person = Person(id="b@example.edu", name="Wei Li", email="b@example.edu")
    assert identify(person, HandIn(people=[person], platform="moodle"), listed).id == "2"


def test_a_tutorial_group_is_not_given_its_last_members_grade(roster):
    listed = roster("id,gruppe\na,1\nb,1\nc,1\nd,1")
    works = [work(id, "blackboard", id, time=f"2026-10-0{n}") for n, id in enumerate("abcd", 1)]
    with pytest.raises(InputError, match="--individual"):
        attribute(works, listed)
    assert people(attribute(works[:2], listed)) == {"1": [*"abcd"]}


@pytest.mark.parametrize("nothing", ["-", "–", "#N/A", "None", "no group"])
def test_those_without_a_group_are_not_one(roster, nothing):
    assert list(roster(f"id,group\n1,Red\n2,{nothing}\n3,{nothing}").groups) == ["Red"]


def test_a_course_code_is_not_a_participants_number(roster):
    listed = roster("Course,ID,Name,Email,Year\nTMA4300,1,Ada,,4\nTMA4300,2,Bo,,4")
    assert [student.lms_id for student in listed.students] == ["", ""]


def test_a_partners_late_copy_does_not_make_the_work_late(roster):
    times = {"ada-k": "2026-10-01T10:00:00", "bo": "2026-10-09T10:00:00"}
    works = [work(id, "blackboard", id, time=time, key="same") for id, time in times.items()]
    assert attribute(works, roster()).works["Red"].hand_in.time == times["ada-k"]
