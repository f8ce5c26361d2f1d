"""Credit for a mistake, overrides, calls, attempts, and the files that go back."""

import base64
import io
from zipfile import ZipFile

from marking_class import RIGHT, SCALE_FOR_RATE
from msgspec.structs import replace

from fairdraw.grading.journal import read_results
from fairdraw.grading.marks import with_decisions
from fairdraw.review.report import key_of


def scores(course, marker):
    marker.report.publish()
    return {id: row["sample_exponential"] for id, row in course.rows("grades.csv").items()}


def test_a_mistake_is_marked_once_and_later_members_are_offered_the_same(course, marker):
    address = f"/mistakes/sample_exponential/{key_of('s2')}"
    assert "return -np.log(1 - u) * rate" in marker.text(marker.page(address))
    marker.press(marker.student("s4"), "Override", score="1", text="Agreed in person")
    assert marker.offered(marker.page(address), "GiveCredit")[0]["seen"] == {}
    marker.press(marker.page(address), "GiveCredit", score="3", text="The rate divides.")
    assert [scores(course, marker)[id] for id in ("s2", "s4")] == ["3", "1"]

    # The one who had the credit mends the answer, and another now makes the mistake.
    course.hand_in("s2", RIGHT)
    course.hand_in("s3", SCALE_FOR_RATE)
    course.grade()
    assert [scores(course, marker)[id] for id in ("s2", "s3")] == ["4", "0"]
    assert "1 new" in marker.page("/")
    address = f"/mistakes/sample_exponential/{key_of('s3')}"
    undo = marker.press(marker.page(address), "GiveCredit")["undo"]
    assert [scores(course, marker)[id] for id in ("s3", "s4")] == ["3", "1"]
    assert "The rate divides." in (course.out / "students/s3.html").read_text("utf-8")
    marker.send(undo)
    assert "s3" not in course.rows("overrides.csv")


def test_credit_for_a_mistake_lapses_with_the_answer_that_made_it(marker):
    page = marker.page(f"/mistakes/sample_exponential/{key_of('s2')}")
    marker.press(page, "GiveCredit", score="3", text="The rate divides.")
    with marker.report.reading() as sheets:
        results = sheets.run.results
    [own] = (each for each in results.submissions if each.id == "s2")
    for outcome, score, due in ("failed", 0, 3), ("ungraded", None, 3), ("missing", 0, 0):
        regraded = replace(own, exercises=[replace(own.exercises[0], outcome=outcome, score=score)])
        decided = with_decisions(replace(results, submissions=[regraded]), sheets.decided, {})
        assert decided.submissions[0].score == due


def test_credit_lapses_with_another_mistake_and_outlasts_other_words(
    course, marker, stand_in_judge
):
    def reworded(setup, jobs, **options):
        for number, [judged] in stand_in_judge(setup, jobs, **options):
            result = judged.result
            result = replace(result, diagnosis=result.diagnosis and "Another.")
            yield number, [replace(judged, result=result)]

    page = marker.page(f"/mistakes/sample_exponential/{key_of('s2')}")
    marker.press(page, "GiveCredit", score="3", text="The rate divides.")
    course.hand_in("s2", SCALE_FOR_RATE, "Rewritten.")
    course.grade(reworded, redo=True)
    assert [scores(course, marker)[id] for id in ("s2", "s4")] == ["0", "3"]
    page = marker.page(f"/mistakes/sample_exponential/{key_of('s2')}")
    assert "no credit yet" in page
    undo = marker.press(page, "GiveCredit")["undo"]
    assert scores(course, marker)["s2"] == "3"
    marker.send(undo)
    course.hand_in("s2", SCALE_FOR_RATE, "Rewritten again.")
    course.grade()
    assert scores(course, marker)["s2"] == "3"


def test_credit_stands_whatever_words_it_was_given_for(course, marker):
    rows = "id,exercise,score,reason,given for\ns2,sample_exponential,3,Nearly,The scale\n"
    (course.out / "overrides.csv").write_text(rows, "utf-8")
    course.hand_in("s2", SCALE_FOR_RATE, "Rewritten.")
    course.grade()
    assert scores(course, marker)["s2"] == "3"


def test_two_markers_do_not_overwrite_each_others_credit(course, marker):
    page = marker.page(f"/mistakes/sample_exponential/{key_of('s2')}")
    marker.press(page, "GiveCredit", score="3", text="Mine")
    marker.press(page, "GiveCredit", score="2", text="Yours", status=409)
    assert [row["reason"] for row in course.rows("overrides.csv").values()] == ["Mine", "Mine"]


def test_an_override_needs_a_reason_and_can_be_removed(course, marker):
    marker.press(marker.student("s2"), "Override", score="2", text="", status=422)
    marker.press(marker.student("s2"), "Override", score="5", text="Too many", status=422)
    marker.press(marker.student("s2"), "Override", score="2", text="Nearly")
    assert scores(course, marker)["s2"] == "2"
    assert [move.after for move in read_results(course.out).unsent["s2"]] == [2]
    marker.press(marker.student("s2"), "Override", 1)
    assert scores(course, marker)["s2"] == "0"
    assert course.rows("overrides.csv") == {}


def test_a_call_is_confirmed_corrected_and_given_back_to_the_search(course, marker):
    def bind(call):
        marker.press(marker.page("/calls"), "Bind", text=call)
        assert marker.post("/return/grades").status_code == 422  # Its verdict is still to come.
        marker.report.publish()
        assert marker.client.get("/state?page=/").json["is_grading"]
        course.regrade()
        assert not marker.client.get("/state?page=/").json["is_grading"]
        return course.rows("bindings.csv")["s5"]["found by"], scores(course, marker)["s5"]

    assert "def exponential_waits(n, m):" in marker.text(marker.page("/calls"))
    assert bind("exponential_waits(size, rate)") == ("instructor", "0")
    assert "Was the right function graded?" not in marker.page("/")
    assert bind("exponential_waits(size, 1 / rate)") == ("instructor", "4")
    assert "Passed" in marker.page("/calls")
    assert bind("") == ("search", "0")

    rows = course.rows("bindings.csv")
    course.save("bindings.csv", rows | {"s5": rows["s5"] | {"call": "none"}})
    assert marker.client.get("/state?page=/").json["is_grading"]


def test_a_choice_of_attempts_can_be_undone(course, marker):
    stale = marker.student("Pair")
    undo = marker.press(stale, "Choose", attempts=[6])["undo"]
    course.regrade()
    assert scores(course, marker)["Pair"] == "4"
    marker.press(stale, "Choose", attempts=[7], status=409)
    marker.press(stale, "Choose", attempts=[1], status=422)
    marker.send(undo)
    course.regrade()
    assert scores(course, marker)["Pair"] == "ungraded"


def test_the_upload_file_and_the_feedback_have_what_was_just_marked(course, marker):
    marker.press(marker.page(f"/questions/1/{key_of('s1')}"), "Score", 1)
    marker.press(marker.answer("s1"), "AddItem", points="1", text="No burn-in")
    exported = "Student,ID,SIS User ID,Section,Set 2 (77)\n    Points Possible,,,,28\nx,11,s1,A,\n"

    def upload(**options):
        return marker.post(
            "/return/upload", gradebook=(io.BytesIO(exported.encode()), "g.csv"), **options
        ).json

    assert upload(column="Set 2")["message"].startswith("gradebook.csv: no row")
    filled = upload(column="Set 2", skip_unmatched="on")
    assert base64.b64decode(filled["content"]).decode().endswith("x,11,s1,A,26\n")

    content = base64.b64decode(marker.post("/return/feedback").json["content"])
    page = ZipFile(io.BytesIO(content)).read("s1.html").decode()
    assert "No burn-in" in page
    assert "autocorrelation time" not in page  # The model answer.
    marker.press(marker.answer("s1"), "Tick", on=False)
    marker.report.publish()
    assert list(read_results(course.out).unsent) == ["s1"]


def test_a_search_needs_no_accents(marker):
    page = marker.page("/students?find=ostby")
    assert "Østby" in page
    assert "Second Sample" not in page


def test_hidden_names_show_on_no_page(course, marker):
    spellings = "Østby Example, østby, Ostby_Example, ØstbyExample, `C:/Users/oex7/lab`"
    course.hand_in("s1", SCALE_FOR_RATE, f"Written by ØSTBY, whose name is {spellings}.")
    course.grade()
    key = key_of("s1")
    with marker.report.reading() as sheets:
        files = f"/files/{key}/{sheets.run.files('s1')}"
    pages = ["/students", "/questions/2/all", f"/questions/2/{key}", f"/students/{key}", files]
    pages += [f"/mistakes/sample_exponential/{key}", "/return"]
    assert all("Østby" in marker.page(address) for address in pages)
    marker.client.set_cookie("hide-names", "1", domain="127.0.0.1")
    for address in pages:
        text = marker.text(marker.page(address)).casefold()
        assert not [word for word in ("stby", "oex7", "second sample", "s1.ipynb") if word in text]
    assert "Written by ▇▇▇" in marker.answer("s1")
    assert "Nobody matches" in marker.page("/students?find=ostby")


def test_marking_needs_no_assignment_file(course, marker):
    assert "autocorrelation time" in marker.answer("s1")
    (course.path / "assignment.toml").unlink()
    page = marker.answer("s1")
    assert "no longer there" in page
    assert "mixes best, as its trace" in page
