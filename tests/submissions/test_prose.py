import pytest

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.tasks import assignment_of
from fairdraw.publish.handouts import handouts
from fairdraw.submissions.prose import ANY_WORDS, HandedOutText, written_answers


@pytest.mark.parametrize("name", ["answers.py", "answers.ipynb", "answers.R", "answers.Rmd"])
def test_a_releases_remark_is_not_taken_for_an_answer(save, name):
    files = handouts(assignment_of("One", [catalogue()["sample_exponential"]]))
    starter = files[f"remarks/r/{name}" if ".R" in name else f"remarks/{name}"]
    released = starter.replace(ANY_WORDS, "hidden checks").replace("\\ufffc", "hidden checks")
    assert "hidden checks" in released
    assert written_answers(save(released, name), HandedOutText(files)) == ""
    if name != "answers.ipynb":
        answered = f"{released}\n# It mixes well.\n"
        assert written_answers(save(answered, name), HandedOutText(files)).endswith(
            "It mixes well."
        )
