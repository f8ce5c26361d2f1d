"""Synthetic rosters, and whose work is whose."""

from dataclasses import replace

import pytest

from fairdraw.errors import InputError
from fairdraw.lms.matching import identify, match, upload_of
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


def work(id, platform=None, account="", name="", people=None, source="one"):
    people = people or [Person(id=id, name=name)]
    hand_in = HandIn(people=people, platform=platform, platform_id=account)
    return upload_of(hand_in, id=id, source=source)


def people(uploads, roster):
    return {own.name: [p.id for p in own.hand_in.people] for own in match(uploads, roster).values()}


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
        (
            "LastName,FirstName,ID,SIS Login ID,Section\nKing,Ada,11,ada,A\nStudent,Test,98,f0,A\n"
            f"Prøve,Student,99,{'0f' * 20},A",
            Student("11", "Ada King", username="ada", lms_id="11"),
        ),
        (
            "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
            "#007,#ada,King,Ada,#",
            Student("007", "Ada King", username="ada"),
        ),
        (
            "Identifier,Status,Grade,Maximum grade,Changeable\nParticipant 11,Submitted,,10,Yes",
            Student("11", lms_id="11"),
        ),
        (
            "ID,Name,Major,Year,Term,Campus,Room\ns11,Ada King,Maths,2026,a,b,c",
            Student("s11", "Ada King"),
        ),
        ("ID,Name\n4711.0,Ada\xa0King", Student("4711", "Ada King")),
        ("end of line indicator,OrgDefinedId\n#,#007", Student("007")),
        ("Student,ID,Section\nAda King,007,A", Student("007", "Ada King")),
        ("计算统计 名单\n学号,姓名,小组\n007,张三,甲", Student("007", "张三", group="甲")),
    ],
)
def test_a_platforms_file_serves_as_a_roster(roster, text, student):
    assert [replace(each, claimed_group="") for each in roster(text).students] == [student]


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
        work("cy", "nbgrader", "cy"),
        work("Cy Ng_5", "brightspace", "5", "Cy Ng"),
        work("cy Cy Ng_5", "brightspace", "5", "cy Cy Ng"),
        work("x", "gradescope", people=[Person(id="x", email="Cy@example.edu")]),
    ],
    ids=lambda handed: handed.id,
)
def test_each_way_to_name_a_student(roster, handed):
    [own] = match([handed], roster()).values()
    assert (own.name, [student.id for student in own.students]) == ("00073", ["00073"])
    assert not own.strangers


@pytest.mark.parametrize(
    "works",
    [
        [work("ps1-73")],
        [work("ngcy_99", "canvas", "99", "ngcy")],
        [
            work("Cy Ng_1", "moodle", "1", "Cy Ng"),
            work("Cy Ng_2", "moodle", "2", "Cy Ng", source="two"),
        ],
        [work("00073_a"), work("00073_b")],
    ],
)
def test_doubtful_work_is_graded_and_given_to_nobody(roster, works):
    owners = match(works, roster()).values()
    assert [(own.name, own.students) for own in owners] == [(each.id, ()) for each in works]


@pytest.mark.parametrize(
    "works",
    [
        [work("libo_12", "canvas", "12")],
        [work("Red_13", "moodle", "13", "Red")],
        [work("Red-Bo Li_900", "moodle", "900", "Red-Bo Li")],
        [work("ps1-red", "git")],
        [work("ada-k"), work("bo")],
        [work("Red_13", "brightspace", "13", "Red")],
    ],
)
def test_a_group_shares_one_submission(roster, works):
    assert people(works, roster()) == {"Red": ["00071", "00072"]}


def test_partners_on_gradescope(roster):
    pair = work("00073+guest", "gradescope", "1", people=[Person(id="00073"), Person(id="guest")])
    assert people([pair], roster()) == {"00073": ["00073", "guest"]}
    assert match([pair], roster())[pair].strangers == (Person(id="guest"),)


def test_a_roster_pasted_from_markdown_gains_no_students(roster):
    plain = roster().students
    assert roster(f"```csv\n{CLASS}```\n").students == plain
    header, *rows = (f"| {line.replace(',', ' | ')} |\n" for line in CLASS.splitlines())
    assert roster("".join([header, "| --- " * 6 + "|\n", *rows])).students == plain


@pytest.mark.parametrize(("platform", "name"), [("canvas", "teamred"), ("moodle", "Team Red")])
def test_a_group_is_known_as_the_platform_spells_it(roster, platform, name):
    listed = roster("id,group\n1,Team_Red\n2,Team_Red\n3,")
    assert people([work("x", platform, "9", name)], listed) == {"Team_Red": ["1", "2"]}


def test_a_moodle_groups_number_is_not_taken_for_a_participants(roster):
    listed = roster("id,participant id,group\n1,3,Lone\n2,4,")
    [solo] = match([work("Lone_4", "moodle", "4", "Lone")], listed).values()
    assert identify(Person(id="someone"), solo.hand_in, listed) is None


def test_another_roster_finds_each_member_and_not_the_uploader_twice(roster):
    pair = [Person(id="ada-k"), Person(id="bo")]
    hand_in = HandIn(people=pair, platform="canvas", platform_id="11")
    assert [identify(each, hand_in, roster()).id for each in pair] == ["00071", "00072"]


def test_an_email_tells_namesakes_apart_in_another_roster(roster):
    listed = roster("id,name,email\n1,Wei Li,a@example.edu\n2,Wei Li,b@example.edu")
    person = Person(id="b@example.edu", name="Wei Li", email="b@example.edu")
    assert identify(person, HandIn(people=[person], platform="moodle"), listed).id == "2"


@pytest.mark.parametrize(
    "nothing", ["-", "–", "#N/A", "None", "no group", "Pending", "TBD", "Unassigned"]
)
def test_those_without_a_group_are_not_one(roster, nothing):
    assert list(roster(f"id,group\n1,Red\n2,{nothing}\n3,{nothing}").groups) == ["Red"]


def test_a_course_code_is_not_a_participants_number(roster):
    listed = roster("Course,ID,Name,Email,Year\nTMA4300,1,Ada,,4\nTMA4300,2,Bo,,4")
    assert [student.lms_id for student in listed.students] == ["", ""]


def groups(*names):
    return "id,group\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names, 1))


@pytest.mark.parametrize(
    "names",
    [
        ["0"] * 2 + ["Red"] * 2,
        ["-1"] * 2 + ["1", "1"],
        ["looking"] * 5,
        ["ikke tildelt"] * 2 + ["1", "1", "2", "2"],
        ["looking"] * 2 + ["Team A", "Team A", "Team B", "Team B"],
        ["待定"] * 5 + ["Red", "Red"],
        ["Has not found a partner yet"] * 2,
    ],
)
def test_a_group_that_may_be_a_placeholder_is_asked_about(roster, names):
    listed = roster(groups(*names))
    with pytest.raises(InputError, match=f"row 2: is '{names[0]}' a group"):
        listed.refuse_placeholders(names)
    listed.without_groups().refuse_placeholders(names)


@pytest.mark.parametrize("names", [["Red"], ["Red", "Blue"], ["T0", "T1"], ["Red", "Team 1"]])
def test_real_groups_are_not_asked_about(roster, names):
    listed = roster(groups(*names, *names))
    listed.refuse_placeholders(names)
    assert list(listed.groups) == names


@pytest.mark.parametrize("heading", ["Group", "Groupe"])
@pytest.mark.parametrize("no_group", ["Default group", "Membre d'aucun groupe ; impossible."])
def test_a_worksheets_group_counts_only_if_it_handed_in(roster, heading, no_group):
    header = f"Identifier,Full name,Status,{heading},Note,Maximum,Modifiable\n"
    members = zip(["Ada", "Bo", "Cy", "Di"], ["Red", "Red", no_group, no_group], strict=True)
    rows = [
        f"Participant {n},{name},Sent,{group},,10,Oui\n"
        for n, (name, group) in enumerate(members, 1)
    ]
    uploads = [work("Red_3", "moodle", "3", "Red"), work("Cy"), work("x", "moodle", "", no_group)]
    assert people(uploads, roster(header + "".join(rows))) == {
        "Red": ["1", "2"],
        "3": ["3"],
        "x": ["x"],
    }


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("Montag, 5. Oktober 2026, 23:59", "2026-10-05T23:59:00"),
        ("2026年 10月 5日(月曜日) 23:59", "2026-10-05T23:59:00"),
        ("mardi 3 mars 2026, 09:05", "2026-03-03T09:05:00"),
        ("5/10/2026, 23:59", None),
    ],
)
def test_a_worksheet_in_another_language_gives_its_times(roster, time, expected):
    header = "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet\n"
    [student] = roster(f'{header}Teilnehmer/in31,Ada King,Ja,,"10,00",Ja,"{time}",-').students
    assert (student.lms_id, student.name, student.time) == ("31", "Ada King", expected)


def test_a_graded_group_that_another_roster_lacks_is_nobodys(roster):
    pair = work("Blue", people=[Person(id="x"), Person(id="y")])
    assert match([pair], roster())[pair].students == ()


@pytest.mark.parametrize("row", ["Total,,", ",Total: 2,", ",Class average,", "2 students,,"])
def test_a_row_that_sums_up_is_no_student(roster, row):
    listed = roster(f"id,name,email\n1,Ada,\n2,Sum,\n{row}")
    assert [student.name for student in listed.students] == ["Ada", "Sum"]
