"""The records that every report is made from.

`results.json` and `check --json` are a `Results`, encoded field by field.
"""

from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

FORMAT = 1

Outcome = Literal["passed", "failed", "missing", "crashed", "timeout", "ungraded"]


# Who handed in what, and what the instructor decided by hand.


class Person(Struct, frozen=True, kw_only=True):
    #: The roster's id if the person is in it, else what the download calls them.
    id: str
    name: str = ""
    email: str = ""


class HandIn(Struct, frozen=True, kw_only=True):
    #: Everyone who gets this submission's grade.
    people: list[Person]
    #: The platform's name, such as "canvas" or "git". None for plain files.
    platform: str | None = None
    #: The platform's own id for whoever handed in: a user id, a participant id or a username.
    platform_id: str = ""
    #: What the download calls the submission, whatever id a roster has given it.
    download_id: str = ""
    #: ISO 8601, with no offset where the download gives none.
    time: str | None = None
    #: Whether the platform itself marks it as late.
    late: bool = False
    #: For each who uploaded, the path under which the platform takes a page back, in a zip.
    feedback_names: list[str] = []
    #: How many attempts were seen.
    attempts: int = 1
    #: It is from an earlier download, since the latest had nothing newer.
    kept: bool = False


class Move(Struct, frozen=True, kw_only=True):
    """An exercise, or an item marked by hand, whose score is not what the last run gave it."""

    submission: str
    exercise: str
    before: float | None
    after: float | None


class RubricItem(Struct, frozen=True):
    """A reason for which points were given or, if they are negative, taken off."""

    points: float
    text: str


class Mark(Struct, frozen=True, kw_only=True):
    """An item that no program judges. Its score is None until it is marked."""

    item: str
    score: float | None
    max_score: float
    comment: str = ""
    rubric: tuple[RubricItem, ...] = ()


class Override(Struct, frozen=True, kw_only=True):
    """The exercise's score is the instructor's, in place of the `automatic` one."""

    automatic: float | None
    reason: str


# A verdict and its evidence.


class Location(Struct, frozen=True):
    """A line of the student's own code. Cells count from 1, and lines from the top of the cell."""

    file: str
    cell: int | None
    line: int
    code: str = ""

    def __str__(self) -> str:
        cell = "" if self.cell is None else f", cell {self.cell}"
        return f"{self.file}{cell}, line {self.line}"


class Listing(Struct, frozen=True):
    """The student's code around a location. It starts at line `first` of the same file or cell."""

    language: Literal["python", "r"]
    first: int
    source: str


class Repair(Struct, frozen=True):
    """An edit that mends a failed answer: some lines as they are, and as they should be."""

    before: str
    after: str
    #: Whether the edited answer passed every check in full. If not, the fault that was seen is
    #: gone, but there is another, or the check would have taken too long.
    passes: bool


class Need(Struct, frozen=True):
    """What an answer needs and the grading machine lacks: a package, a version or a compiler."""

    language: Literal["python", "r"]
    #: As the code names it.
    package: str | None = None
    version: str | None = None
    #: Part of it is in Cython or C++, which is never compiled, so no install would help.
    compiler: bool = False

    def __str__(self) -> str:
        if self.compiler:
            if self.language == "r":
                return "a compiler for Rcpp"
            return "a compiler for Cython"
        if self.package:
            return f"the {self.language.title()} package {self.package}"
        return f"{self.language.title()} {self.version} or later"


class Figure(Struct, frozen=True, tag_field="kind"):
    """Evidence about one call, or one quantity of its output, which `subject` names."""

    subject: str


class Histogram(Figure, frozen=True, tag="histogram"):
    """Counts between evenly spaced `edges`, and how many draws fell `outside` them."""

    edges: list[float]
    observed: list[int]
    expected: list[float]
    outside: int


class MassFunction(Figure, frozen=True, tag="mass_function"):
    """Counts at each of the increasing `values`, and how many draws fell `outside` them."""

    values: list[float]
    observed: list[int]
    expected: list[float]
    outside: int


class EcdfDifference(Figure, frozen=True, tag="ecdf_difference"):
    """The draws' distribution function less the target's, at evenly spaced levels from 0 to 1.

    A correct sampler stays within ±`band` everywhere at once.
    """

    differences: list[float]
    band: float
    #: What is measured of each draw, whatever the call.
    quantity: str = ""


class Pairs(Figure, frozen=True, tag="pairs"):
    """Counts of pairs of draws on a square grid of equally likely cells.

    `counts[i][j]` has the first of the pair in the target's i-th quantile bin, and the second in
    its j-th. `axes` names the two.
    """

    counts: list[list[int]]
    axes: tuple[str, str]


class Surplus(Figure, frozen=True, tag="surplus"):
    """Counts in ranges of values, drawn by how far each lies above or below what is expected."""

    #: The values between one range and the next, as text.
    cuts: list[str]
    observed: list[int]
    expected: list[float]
    #: The ranges that the message counts, by number.
    marked: list[int]
    note: str
    #: A right sampler's counts, where it is the lack of noise that is wrong.
    example: list[int] = []


class Dots(Figure, frozen=True, tag="dots"):
    """Some draws, in the order in which they came."""

    values: list[float]
    note: str
    #: Those at fault, by number.
    marked: list[int] = []
    #: What the same call gave the next time.
    again: list[float] = []
    #: One draw in this many is shown.
    every: int = 1


class Comparison(Figure, frozen=True, tag="comparison"):
    """What one call should have returned, and what it did. All are Python source text."""

    arguments: dict[str, str]
    expected: str
    returned: str
    #: The first value that is wrong, which a long result may not show.
    first_wrong: str = ""


class Curves(Figure, frozen=True, tag="curves"):
    """The returned and the right `quantity`: a path through the plane, or a trace against steps."""

    quantity: str
    is_path: bool
    returned: list[tuple[float, float]]
    expected: list[tuple[float, float]]
    #: What a trace's first coordinate counts.
    across: str = "step"


class ChainPlot(Figure, frozen=True, tag="chain"):
    """A habitual diagnostic of one chain. It informs, and has no part in the verdict."""

    style: Literal["trace", "autocorrelation", "ranks"]
    #: By step, by lag, or counted in equally likely bins of the target.
    values: list[float]
    #: The acceptance rate or the effective sample size, in a sentence.
    note: str


class Estimates(Figure, frozen=True, tag="estimates"):
    """An estimated `quantity`: run by run, entry by entry, or with each run's own interval.

    `lower` and `upper` are the ends of those intervals, or else of what is allowed. They and the
    `truth` have a number for each of the `values`, one for all, or none.
    """

    quantity: str
    style: Literal["runs", "entries", "intervals"]
    values: list[float]
    truth: list[float]
    lower: list[float]
    upper: list[float]


class Margin(Struct, frozen=True):
    """How near an estimator came to a limit: `what` was typically `seen`."""

    what: str
    seen: float
    limit: float
    side: Literal["at most", "at least"] = "at most"


class Shares(Figure, frozen=True, tag="shares"):
    """How often an `event` happens in a chain, and how often it should."""

    event: str
    labels: tuple[str, str]
    shares: tuple[float, float]


class Drift(Figure, frozen=True, tag="drift"):
    """A quantity's mean or sd over many chains, step by step from exact starts."""

    quantity: str
    statistic: str
    values: list[float]
    right: float


#: The figures that are drawn. A `Comparison` is set as text.
Plotted = (
    Histogram
    | MassFunction
    | EcdfDifference
    | Pairs
    | Surplus
    | Dots
    | Curves
    | ChainPlot
    | Estimates
    | Shares
    | Drift
)
Evidence = Plotted | Comparison


#: docs/results.md says what each means.
DifferenceKind = Literal[
    "wrong",
    "right",
    "first wrong step",
    "first wrong entry",
    "factor",
    "spread factor",
    "offset",
    "offset per observation",
    "mean for sum",
    "sum for mean",
    "n for n - 1",
    "n - 1 for n",
    "exponential",
    "logarithm",
    "square",
    "square root",
    "reciprocal",
    "matrix inverse",
    "transpose",
    "equal rows",
    "whole numbers",
    "no effect",
    "overwritten",
    "not finite",
    "form",
    "impossible",
    "too large",
    "too small",
    "too wide",
    "too narrow",
    "shape",
    "repeats",
    "too even",
    "dependent",
    "moves too often",
    "moves too seldom",
    "stuck",
    "step",
]


class Difference(Struct, frozen=True):
    """One way in which a failed answer differs from a right one, in terms that fit any exercise."""

    kind: DifferenceKind
    #: The result, quantity or argument that it is about. Empty for all that is returned.
    of: str = ""
    amount: float | None = None


class Beside(Struct, frozen=True):
    found: float
    #: None where right answers may differ.
    right: float | None


class ChainFigures(Struct, frozen=True):
    """How a kernel's chain behaves on one case, beside a right one."""

    #: The share of its steps that move, and their median length.
    acceptance: Beside
    step: Beside
    #: One quantity's mean and sd, late in chains of `length` steps.
    quantity: str = ""
    mean: Beside | None = None
    sd: Beside | None = None
    length: int = 0


class Statistic(Struct, frozen=True):
    """One test of the battery. It rejects when `p_value` is at most `level`, its share of α."""

    name: str
    value: float
    p_value: float
    level: float


FoundBy = Literal["name", "search", "instructor"]


class Binding(Struct, frozen=True):
    """What was graded for one exercise, and how it was called."""

    #: An expression in the student's language, in terms of the exercise's parameters.
    call: str
    #: Where the function that it calls is defined.
    location: Location | None
    found_by: FoundBy


class ExerciseResult(Struct, frozen=True, kw_only=True):
    id: str
    outcome: Outcome
    #: None exactly when the outcome is "ungraded", unless it is overridden.
    score: float | None
    max_score: float
    #: Draws seen until the verdict; 0 for a function that draws nothing.
    draws: int = 0
    #: For a failure that took more draws to describe: how many were seen in all.
    draws_examined: int = 0
    #: What was observed.
    message: str
    #: The call that a failure's message is about, as the message shows it.
    subject: str = ""
    #: The likely mistake.
    diagnosis: str | None = None
    #: What `message` and `diagnosis` say of a failure, as data.
    differences: list[Difference] = []
    #: What a pass rules out.
    ruled_out: str | None = None
    #: For an estimator, whose `draws` are runs: the limit that it missed, or came nearest.
    margin: Margin | None = None
    #: A pass on fewer draws than planned, because time ran out. It rules out less.
    cut_short: bool = False
    #: It failed because its result had another form than the exercise asks for.
    wrong_form: bool = False
    #: Ungraded because the grader failed, not because the file could not be read.
    grader_fault: bool = False
    #: The student's line that is likely at fault, or else at which their code stopped.
    location: Location | None = None
    #: Whether it is likely at fault, which is so where an edit of it mends the answer.
    line_is_faulty: bool = False
    listing: Listing | None = None
    #: The edit, which only the instructor may see.
    repair: Repair | None = None
    #: The exercise whose failed answer this one calls, and fails only because of.
    caused_by: str | None = None
    #: What was skipped while loading.
    notes: list[str] = []
    #: A short excerpt of what the code printed.
    output: str = ""
    chain: ChainFigures | None = None
    statistics: list[Statistic] = []
    evidence: list[Evidence] = []
    #: A few lines, in the student's language, that show the failure.
    call: str | None = None
    binding: Binding | None = None
    #: Why the instructor should look at what was, or was not, taken for the answer.
    doubt: str | None = None
    #: What the grading machine lacks, if that left this ungraded: "the R package expm".
    needs: list[Need] = []
    #: The full result on the hidden cases, which only the instructor may see.
    withheld: "ExerciseResult | None" = None
    override: Override | None = None

    def for_the_student(self) -> "ExerciseResult":
        """The result without what only the instructor may see."""
        return replace(self, withheld=None, doubt=None, repair=None)


class SubmissionResult(Struct, frozen=True, kw_only=True):
    id: str
    #: None while any exercise or mark has no score.
    score: float | None
    max_score: float
    exercises: list[ExerciseResult]
    hand_in: HandIn | None = None
    marks: list[Mark] = []
    #: The instructor's words on the whole submission.
    comment: str = ""

    @classmethod
    def total(cls, id: str, exercises: list[ExerciseResult]) -> "SubmissionResult":
        scores = [exercise.score for exercise in exercises if exercise.score is not None]
        return cls(
            id=id,
            score=round(sum(scores, 0.0), 6) if len(scores) == len(exercises) else None,
            max_score=round(sum((exercise.max_score for exercise in exercises), 0.0), 6),
            exercises=exercises,
        )


class Confinement(Struct, frozen=True):
    """What the start-up probe found: for each thing that it tried, whether that was stopped."""

    method: str
    stopped: dict[str, bool]

    @property
    def holds(self) -> bool:
        return bool(self.stopped) and all(self.stopped.values())


class Results(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    title: str
    #: The instructor's secret, which replays every verdict. No student's page may show it.
    seed: int
    #: None for a self-check, which runs one's own code.
    confinement: Confinement | None = None
    #: Each exercise's statement in Markdown, by id, in the assignment's order.
    statements: dict[str, str]
    submissions: list[SubmissionResult]
    #: With a roster: who handed nothing in, and the ids of the submissions that match nobody.
    absent: list[Person] = []
    unknown: list[str] = []
    #: Those whom the instructor has withdrawn.
    withdrawn: list[Person] = []
    #: What this run changed, if it regraded an earlier one.
    moved: list[Move] = []
    #: The submissions whose pages are to be sent again, each with its moves since the last one.
    unsent: dict[str, list[Move]] = {}
    #: The submissions whose written answers have changed since they were marked.
    rewritten: list[str] = []
    #: For a check against a release: what is left for grading, by exercise. Such a score is
    #: provisional, even when nothing is left.
    at_grading: dict[str, str] | None = None
    #: For a class: what each exercise's statement asks, and no check enforces.
    unchecked: dict[str, str] = {}
    #: The exercises that are graded by Otter's or nbgrader's tests.
    imported: list[str] = []

    @property
    def left_for_grading(self) -> list[str]:
        """The exercises of which a release checks nothing, and which so have no result."""
        return [id for id in self.at_grading or {} if id not in self.statements]


# A gradebook: where each student stands, and why.

#: The last three score 0. The first three, and any total that needs them, have no score.
State = Literal["pending", "excused", "not admitted", "counted", "missing", "too late", "forfeited"]
Status = Literal["complete", "incomplete", "not admitted"]

UNTIMED = "Its time of handing in has not been recorded yet."
SUPERSEDED = "The last attempt came too late to be accepted, but an earlier one may count."


class ItemScore(Struct, kw_only=True):
    """One item of the course, for one student."""

    item: str
    state: State
    #: The points that the work earned, and those that count once the policy is applied.
    earned: float | None = None
    score: float | None = None
    max_score: float
    days_late: int = 0
    free_days: int = 0
    #: Percent of the total, after excusals.
    weight: float = 0.0
    #: Sentences that explain the above.
    notes: list[str] = []
    #: Of those, the one that says why it is pending.
    awaits: str = ""

    @property
    def share(self) -> float | None:
        """What it adds to the total."""
        if self.score is None:
            return None
        return self.weight * fraction(self.score, self.max_score)


class Standing(Struct, frozen=True, kw_only=True):
    person: Person
    entries: list[ItemScore]
    status: Status
    #: Out of 100, once it is complete.
    total: float | None
    #: Percent of the weight that has been settled.
    so_far: float | None
    grade: str = ""
    #: None while that is undecided, or if the course has no rule of admission.
    admitted: bool | None = None

    @property
    def free_days_spent(self) -> int:
        return sum(entry.free_days for entry in self.entries)


class Gradebook(Struct, frozen=True, kw_only=True):
    title: str
    #: Each item's title, by id, in the course's order.
    items: dict[str, str]
    free_days: int
    has_admission: bool
    has_grades: bool
    standings: list[Standing]


def fraction(score: float, max_score: float) -> float:
    return score / max_score if max_score else 1.0


# The similarity report.

#: Shared and counted, shared but discounted, or not shared.
Shade = Literal["match", "common", "own"]


class Excerpt(NamedTuple):
    location: Location
    runs: list[tuple[Shade, str]]


class Side(NamedTuple):
    name: str
    #: How much of all its code is in the matches.
    share: float
    excerpts: list[Excerpt]


class Likeness(NamedTuple):
    """Two bodies of code. Each excerpt on the left matches the same one on the right."""

    #: The shared runs of tokens, each weighed by how few others have it.
    weight: int
    left: Side
    right: Side


class Similarity(NamedTuple):
    title: str
    compared: int
    #: For each group of like submissions, the heaviest pairs that join it.
    groups: list[list[Likeness]]
    with_solutions: list[Likeness]
    #: Why some or all of a submission could not be compared, by id.
    unread: dict[str, str]
