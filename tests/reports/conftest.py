"""Synthetic results, with every outcome and every kind of evidence."""

from html.parser import HTMLParser

import pytest
from hypothesis import strategies as st
from msgspec.structs import replace

from fairdraw.reports.records import (
    Comparison,
    Confinement,
    EcdfDifference,
    ExerciseResult,
    HandIn,
    Histogram,
    Location,
    Mark,
    MassFunction,
    Move,
    Override,
    Pairs,
    Person,
    Results,
    Statistic,
    SubmissionResult,
)

TRICKS = [
    *["<script>x()</script>", '"><img src=x>', "</style>", "</title>", "]]>", "&amp;", "`<i>`"],
    *["\x1b[2J", "\x9b2J", "\x00", "\x85", "\u202e", "\u2028", "\udc80", "\uffff", "\r", "\n"],
    *["[red]", "[/]", "::error::x", "::warning title=a::b", "##[error]", "##vso[a.b]", ":", "#"],
    *["=SUM(1)", "+1", "-1", "@A1", ";", ",", '"', " ", "\t", "w" * 17, "é", "名", "../"],
]


def build_result(id="sample_exponential", outcome="passed", **fields):
    score = {"passed": 2.0, "ungraded": None}.get(outcome, 0.0)
    defaults = {"score": score, "max_score": 2.0, "message": f"The outcome is {outcome}."}
    return ExerciseResult(id=id, outcome=outcome, **defaults | fields)


def build_results(submissions, **fields):
    defaults = {"title": "Problem set 1", "seed": 918273645546372819123, "statements": {}}
    totals = [SubmissionResult.total(id, exercises) for id, exercises in submissions.items()]
    return Results(submissions=totals, **defaults | fields)


def build_evidence(subject):
    return [
        Histogram(subject, [0.0, 1.0, 2.0], [70, 27], [33.0, 22.0], 3),
        MassFunction(subject, [0.0, 1.0], [40, 60], [50.0, 50.0], 0),
        EcdfDifference(subject, [0.0, 0.3, 0.0], 0.1),
        Pairs(subject, [[50, 0], [0, 50]], (subject, subject)),
    ]


def build_saying(words):
    """Results with `words` in every field that holds text."""
    exercises = [
        build_result(
            words,
            outcome,
            message=words,
            diagnosis=words,
            ruled_out=words,
            location=Location(words, 1, 1, words),
            notes=[words],
            output=words,
            call=words,
            override=Override(automatic=0.0, reason=words) if outcome == "failed" else None,
            statistics=[Statistic(words, 1.0, 0.5, 0.1)],
            evidence=[*build_evidence(words), Comparison(words, {words: words}, words, words)],
        )
        for outcome in ["passed", "failed", "ungraded"]
    ]
    confinement = Confinement(words, {words: False})
    person = Person(id=words, name=words, email=words)
    results = build_results(
        {words: exercises},
        title=words,
        confinement=confinement,
        absent=[person],
        unknown=[words],
        moved=[Move(submission=words, exercise=words, before=None, after=1.0)],
        at_grading={words: words},
    )
    submission = replace(
        results.submissions[0],
        hand_in=HandIn(people=[person], time=words),
        marks=[Mark(item=words, score=None, max_score=1.0, comment=words)],
        comment=words,
    )
    return replace(results, submissions=[submission])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem not in ("style", "script"):
            self.text += data

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]


@pytest.fixture(scope="session")
def result():
    return build_result


@pytest.fixture(scope="session")
def results():
    return build_results


@pytest.fixture(scope="session")
def saying():
    return build_saying


@pytest.fixture(scope="session")
def parse():
    return Page


@pytest.fixture(scope="session")
def tricky_text():
    pieces = st.sampled_from(TRICKS) | st.text(min_size=1, max_size=3)
    return st.lists(pieces, min_size=1, max_size=8).map("".join)


@pytest.fixture(scope="session")
def course():
    passed = build_result(ruled_out="A shift of 1% is ruled out.", evidence=build_evidence("fine"))
    failed = build_result(
        outcome="failed",
        score=0.5,
        draws=4096,
        message="The draws are too small.",
        diagnosis="Did you multiply by `rate`?",
        evidence=build_evidence("sample_exponential(rate=0.4)"),
        statistics=[
            Statistic("Kolmogorov–Smirnov", 0.31, 0.0, 0.0),
            Statistic("chi-square", 12.5, 0.25, 1e-8),
            Statistic("mean", -40.0, 1e-8, 1e-8),
        ],
    )
    wrong = Comparison("the first case", {"beta": "[1.0, 2.0]"}, "-3.25", "3.25")
    crashed = build_result(
        "log_likelihood",
        "crashed",
        location=Location("cy.ipynb", 4, 2, "    return total / x[::2]"),
        notes=["Skipped cell 1."],
        output="halfway there\n",
    )
    unreadable = {"outcome": "ungraded", "message": "The notebook is truncated."}
    return build_results(
        {
            "ada": [passed, build_result("log_likelihood")],
            "007": [failed, build_result("log_likelihood", "failed", evidence=[wrong])],
            "cyrus": [build_result(cut_short=True), crashed],
            "Zoë #2": [build_result(**unreadable), build_result("log_likelihood", **unreadable)],
            "eve_x": [build_result(outcome="timeout"), build_result("log_likelihood", "missing")],
        },
        statements={"sample_exponential": "Invert the **CDF**.", "log_likelihood": "Add `logs`."},
        confinement=Confinement("Landlock", {"read": True, "connect": True}),
    )


@pytest.fixture(scope="session")
def term(course):
    """The course after a regrade with a roster, hidden cases, marks and an override."""
    ada, bond, cyrus, zoe, eve = course.submissions
    pair = [
        Person(id="s-101", name="Ada Åberg", email="ada@example.org"),
        Person(id="s-102", name="Bo Berg", email="bo@example.org"),
    ]
    secret = build_result(outcome="failed", message="On rate=77.5 it fails.", call="f(77.5)")
    veiled = build_result(outcome="failed", message="It failed a hidden check.", withheld=secret)
    excused = replace(
        zoe.exercises[0], score=1.5, override=Override(automatic=None, reason="Shown in person.")
    )
    submissions = [
        replace(
            ada,
            hand_in=HandIn(people=pair, time="2027-03-01T12:30:00", late=True, attempts=2),
            comment="Well argued.",
        ),
        replace(bond, hand_in=HandIn(people=[Person(id="007")], kept=True)),
        cyrus,
        replace(zoe, exercises=[excused, zoe.exercises[1]]),
        replace(eve, exercises=[veiled, eve.exercises[1]]),
    ]
    marks = [Mark(item="clarity", score=None, max_score=3.0)] * 5
    marks[0] = Mark(item="clarity", score=2.5, max_score=3.0, comment="Label the axes.")
    return replace(
        course,
        submissions=[
            replace(each, marks=[mark], score=mark.score and each.score + mark.score, max_score=7.0)
            for each, mark in zip(submissions, marks, strict=True)
        ],
        absent=[Person(id="s-103", name="Dee Dahl", email="dee@example.org")],
        unknown=["eve_x"],
        moved=[Move(submission="007", exercise="sample_exponential", before=2.0, after=0.5)],
    )
