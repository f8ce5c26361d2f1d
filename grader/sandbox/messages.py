"""What the judge and a worker say to each other. All of it is JSON, with nothing of Python."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from fairdraw.reports.records import Location
from fairdraw.submissions.program import Program, Snippet

LONGEST_TEXT = 2000
MOST_NOTES = 10
MOST_PARAMETERS = 100
MOST_PARTS = 12
#: The bytes of one draft's result.
LARGEST_TRIED = 2**22
MOST_FRAMES = 50
PACKAGE_NAME = "[A-Za-z][A-Za-z0-9_.]{0,59}"

Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Length = Annotated[int, Meta(ge=0, le=2**31)]
Work = Annotated[float, Meta(ge=0)]


class Tagged(Struct, frozen=True, tag=str.lower):
    pass


class Array(Tagged, frozen=True):
    """The next little-endian numbers of the frame's payload, in row-major order."""

    dtype: Literal["f8", "f4", "i8", "b1"]
    shape: Annotated[list[Length], Meta(max_length=8)]


class Rows(Tagged, frozen=True):
    """Lists of numbers of unequal lengths, end to end."""

    lengths: Array
    entries: Array


class Items(Tagged, frozen=True):
    items: list["Value"]


class Fields(Tagged, frozen=True):
    fields: dict[str, "Value"]


class Handle(Tagged, frozen=True):
    """A function that the judge evaluates."""

    number: int
    #: Whether equal arguments always give equal results.
    pure: bool = False
    #: For a function that keeps no state: the handle that calls it on each row of one argument.
    each: int | None = None


class Source(Tagged, frozen=True):
    """A provided function, which the worker evaluates. It is in the worker's language."""

    name: str
    source: str


class Other(Tagged, frozen=True):
    """Something that is not plain data, in words."""

    description: Text

    def __repr__(self) -> str:
        return self.description


Value = None | bool | int | float | str | Array | Rows | Items | Fields | Handle | Source | Other


ConversionKind = Literal["torch", "torch float32", "jax", "data frame"]


class Conversion(Struct, frozen=True):
    """What a worker turns a plain argument into."""

    kind: ConversionKind
    #: For each language, an expression that builds something further from the data frame `data`.
    r: str = ""
    python: str = ""


class Load(Tagged, frozen=True):
    program: Program
    #: The exercise's parameter names, in order.
    parameters: list[str]
    seed: int
    may_use: frozenset[str] | None
    #: Modules that must not be imported.
    hidden: list[str]
    #: Whether the order of the parameters counts, whatever the student calls them.
    by_position: bool = False
    #: Statements that took an earlier worker down.
    skip: list[Location] = []
    #: Where indices stand, for a language that counts from 1. `in_r` has the form.
    indices: frozenset[str] = frozenset()
    #: The exercise's name for each of several results, which may then be returned by name.
    result_names: list[str] = []
    #: The binding to evaluate. Without one, the function is called with the `parameters`.
    call: str | None = None
    #: The instructor wrote that binding, so its own slips must not look like the student's.
    is_instructors: bool = False
    #: The globals that the sheet provides. Their arrays are the frame's payload.
    globals: Value = None
    #: One call may take all the time that there is.
    has_long_runs: bool = False
    #: The worker will only try functions out, with many small calls.
    is_screening: bool = False
    #: The only outside packages that the student's code may load, if the assignment declares them.
    packages: list[str] | None = None
    #: The ready-made methods that the function may not call, as `methods.py` spells them.
    methods: list[str] = []
    #: If the program's function is a class: the method that the usual call is to.
    method: str = ""
    #: What the arguments and globals are turned into, by name.
    conversions: dict[str, Conversion] = {}
    #: In place of calls, the worker will be sent a notebook's cells.
    is_notebook: bool = False
    #: The student must not learn its inputs.
    is_hidden: bool = False


class LoadR(Load, frozen=True, kw_only=True):
    """What an R worker is told besides, so that it needs no tables of its own."""

    #: The seed for the top-level code. `seed` starts the stream again once that has run.
    loading_seed: int
    #: The functions that `may_use` leaves out, by package, and whether `sample` may take weights.
    refused: dict[str, list[str]]
    weights_refused: bool


class Parse(Tagged, frozen=True):
    """In place of a `Load`: asks R to parse the texts in the payload, which have these sizes."""

    sizes: list[int]
    #: Whether to answer with the rows of each text's syntax tree, and not with an outline.
    trees: bool = False


class Amend(Tagged, frozen=True):
    """Runs some statements again, as edited. The answer is that of a call."""

    statements: list[Snippet]
    #: The counted work after which any call is given up, until the next of these messages.
    most_work: float
    #: If set, the random numbers start again from this.
    seed: int | None


#: A `cell` stops at its first error, and `expressions` go on. A `graded cell` is nbgrader's test,
#: and a `doctest` and a `function` are Otter's.
CellStyle = Literal["cell", "expressions", "graded cell", "doctest", "function"]


class RunCell(Tagged, frozen=True):
    number: int
    source: str
    style: CellStyle
    #: Code to run first.
    preamble: str = ""
    #: The CPU seconds after which the worker gives it up by itself.
    seconds: float | None = None


class Unload(Tagged, frozen=True):
    """Asks a worker to undo its job, and to wait for another."""


class Try(Tagged, frozen=True):
    """Has the next call made once for each of some drafts, whose sources are the payload.

    Each is answered by a `Tried`, and then the call itself returns nothing.
    """

    #: The statements as they stand, and for each draft, which of them it edits.
    statements: list[Snippet]
    places: list[int]
    #: The bytes of each source. With 0 it is the one before, which reads the number `_draft_`.
    sizes: list[int]
    most_work: list[float]
    #: If set, each draft's random numbers start from this. Each starts at a tape's first row.
    seed: int | None
    #: The arguments that are functions which draw nothing.
    pure: list[str]


class Call(Tagged, frozen=True):
    #: An expression in the names of the arguments.
    binding: str
    arguments: Value
    #: If set, call this many times and return the results together.
    repeat: int | None
    #: If set, the fields of a `Chains` to run. Their arrays follow those of the arguments.
    chains: Value = None
    result_names: list[str] = []
    #: Whether to return the result's parts beside it, each under a label.
    parts: bool = False
    #: The CPU seconds after which the worker gives the call up by itself.
    patience: float | None = None
    #: If set, the `rows` of a `Tape` and whether it is `strict`. Its arrays come last.
    tape: Value = None
    #: Whether to say how many of the tape's numbers each row used.
    counts_tape: bool = False
    conversions: dict[str, Conversion] = {}


class Reply(Tagged, frozen=True):
    """What a handle returned or, if `error` is set, why it raised."""

    value: Value
    error: str | None = None


class Running(Tagged, frozen=True):
    """The worker is about to run a top-level statement."""

    location: Location
    imports: bool


class Parameter(Struct, frozen=True):
    name: Text
    is_optional: bool = False
    by_name_only: bool = False


class Signature(Struct, frozen=True):
    parameters: Annotated[list[Parameter], Meta(max_length=2 * MOST_PARAMETERS)]
    #: How it takes any further arguments, as `*args`, `**kwargs` and `...` do.
    rest: Literal["positions", "names"] | None = None
    #: For a class: a method to call on the object, and how many parameters are the constructor's.
    method: Text = ""
    constructor_takes: Length = 0
    #: A static method or a class method is called on the class itself.
    needs_no_object: bool = False


class Loaded(Tagged, frozen=True):
    #: The ways in which the program's function can be called. None, if it is not a function.
    signatures: Annotated[list[Signature], Meta(max_length=20)] = []
    #: Whether the function's name holds something else, such as draws.
    holds_data: bool = False


class Parsed(Tagged, frozen=True):
    """The reply to `Parse`. The payload is the JSON of an outline."""


class Skipped(Tagged, frozen=True):
    """A top-level statement raised, or was refused."""

    location: Location
    #: The error in words, or else the name of the sampler that `may_use` leaves out.
    error: Text
    is_refused: bool = False


class Absent(Tagged, frozen=True):
    """The code asked for a package that it cannot have, a newer language, or a compiler."""

    #: The name ends up in a command that the instructor may paste.
    package: Annotated[str, Meta(pattern=rf"\A{PACKAGE_NAME}\Z")] | None = None
    version: Annotated[str, Meta(pattern=r"\A[0-9]\.[0-9]{1,2}\Z")] | None = None
    compiler: bool = False


class Callback(Tagged, frozen=True):
    handle: int
    positional: Value
    keywords: Value
    #: The row of the tape that is playing, if one is.
    row: int = -1


class Returned(Tagged, frozen=True):
    value: Value
    output: Text
    #: The arguments that the function changed in place.
    overwritten: Annotated[list[Text], Meta(max_length=MOST_PARAMETERS)] = []
    #: What the ticks of amended statements have counted.
    work: Work = 0.0
    #: If the call asked: for each row of its tape, the numbers used of each stream.
    used: list[list[Length]] = []


class Tried(Tagged, frozen=True):
    outcome: Literal["returned", "stopped", "unparsable"]
    value: Value = None
    overwritten: Annotated[list[Text], Meta(max_length=MOST_PARAMETERS)] = []
    work: Work = 0.0


class Raised(Tagged, frozen=True):
    #: "undefined" is for want of a name, which a statement that was skipped might have defined.
    #: "forbidden" is for a sampler that `may_use` leaves out, and "ready-made" for a method.
    #: "unconvertible" is for an argument that the exercise's own conversion could not make.
    kind: Literal[
        "error",
        "undefined",
        "arithmetic",
        "memory",
        "unanswered",
        "forbidden",
        "ready-made",
        "slow",
        "unconvertible",
    ]
    text: Text
    location: Location | None
    output: Text
    #: The name of the exception's class, if the student's code raised one.
    exception: Text = ""
    work: Work = 0.0
    #: For a call that was given up: how far its outermost loop had got, as in "i = 3,412".
    reached: Text = ""


class Ran(Tagged, frozen=True):
    """What became of a cell."""

    #: The error in words, and the name of its class.
    error: Text = ""
    exception: Text = ""
    #: The cells' numbers and the lines that it passed through, outermost first.
    trace: Annotated[list[tuple[Length, Length]], Meta(max_length=MOST_FRAMES)] = []
    is_slow: bool = False
    #: What a doctest printed, or a graded cell's value, and what that wrote to standard error.
    output: Text = ""
    warning: Text = ""


ToWorker = Load | Parse | Amend | Try | Call | Reply | RunCell | Unload
ToJudge = Running | Loaded | Parsed | Skipped | Absent | Callback | Returned | Tried | Raised | Ran
