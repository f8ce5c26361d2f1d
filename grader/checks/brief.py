"""What a student is told of an exercise."""

import textwrap
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from fairdraw.checks.classes import Usage
from fairdraw.checks.r_statements import for_r
from fairdraw.reports.differences import STOPPED_ON_NAN, advice
from fairdraw.reports.records import Difference, ExerciseResult, Outcome
from fairdraw.sandbox import families, methods
from fairdraw.sandbox.conversions import EVERY, Conversions
from fairdraw.sandbox.messages import Conversion, Load
from fairdraw.sandbox.runner import Arguments, MetNaN, Overflowed, Stopped
from fairdraw.sandbox.signatures import variable
from fairdraw.submissions.program import Language, Program

_CONVERTED = {
    "torch": "a torch tensor, in double precision",
    "torch float32": "a torch tensor, in single precision",
    "jax": "a JAX array, in double precision",
    "data frame": "a pandas data frame",
}


@dataclass(frozen=True)
class SheetData:
    """The data from which a variable with no inputs is worked out in the lecturer's document."""

    values: Mapping[str, Any]
    #: Values for the same names, on which the solution gives another result.
    others: Mapping[str, Any]
    #: Whether a value that is typed in fails. If not, it may have been worked out by hand.
    must_be_used: bool
    conversions: Conversions


@dataclass(frozen=True)
class AddedCase:
    """A case beyond the lecturer's own calls, for the arguments that have one value in those."""

    #: The other values that it gives them.
    values: Mapping[str, Any]
    #: Whether one is of a sort that sheets restrict, as a shape is and a location is not.
    may_be_out_of_range: bool


@dataclass(frozen=True)
class Brief:
    """What a student is told, and all that a worker needs to know of the exercise."""

    id: str
    #: The statement as its author wrote it, without the rules that follow from the other fields.
    task: str
    parameters: tuple[str, ...]
    may_use: frozenset[str] | None = None
    #: Set where an assignment fixes the parameters' order, which then outranks their names.
    by_position: bool = False
    #: The name of each of several results, in order. One that has no name has an empty one.
    result_names: tuple[str, ...] = ()
    #: What the sheet provides: plain data and functions, set before the student's code runs.
    globals: Mapping[str, Any] = field(default_factory=dict, compare=False)
    #: How an assignment has reshaped it: the arguments that have one value and are not passed, and
    #: whether a sampler gives one draw from each call in place of `size` draws.
    fixed: frozenset[str] = frozenset()
    one_draw: bool = False
    #: The arguments that an answer must not overwrite, as `preserves` declared.
    preserved: frozenset[str] = frozenset()
    #: The kinds of ready-made method that are refused, and what the statement asks in vain.
    from_scratch: frozenset[str] = frozenset()
    unchecked: str = ""
    #: How the answer is used, if it is a class.
    usage: Usage | None = None
    #: The class and the method, if an assignment asks for the function as `Class.method`.
    method: tuple[str, str] | None = None
    #: What `passed_as` declared.
    conversions: Conversions = field(default_factory=dict, compare=False)
    #: Whether the answer is a variable, whose inputs are the parameters, and a template's code
    #: that sets those.
    is_variable: bool = False
    setting: Mapping[Language, str] = field(default_factory=dict, compare=False)
    sheet_data: SheetData | None = field(default=None, compare=False)
    added_case: AddedCase | None = field(default=None, compare=False)
    #: Whether one call may take all the time, as a whole chain or a script may.
    has_long_runs: bool = False
    #: What `in_r` declared.
    indices: frozenset[str] = frozenset()
    r_wording: tuple[tuple[str, str], ...] = ()

    @property
    def summary(self) -> str:
        return " ".join(self.task.split("\n\n")[0].split())

    @property
    def statement(self) -> str:
        return self.statement_in("python")

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.parameters if name != "rng"]

    @property
    def is_judged_by_value(self) -> bool:
        """Whether it is a variable whose check has no use for the code that made it."""
        return self.is_variable and not (self.inputs or self.from_scratch) and self.may_use is None

    @property
    def template(self) -> str:
        if self.is_variable:
            return self._variable_template("python")
        docstring = textwrap.indent(self.statement.replace('"""', "'''"), "    ").lstrip()
        raw = "r" if "\\" in docstring else ""
        end = "\n    " if "\n" in docstring or docstring.endswith('"') else ""
        if self.usage:
            return (
                f'class {self.id}:\n    {raw}"""{docstring}{end}"""\n\n{self.usage.python_stubs()}'
            )
        name, parameters = self.id, ", ".join(self.parameters)
        if self.method:
            name, parameters = self.method[1], ", ".join(["self", *self.parameters])
        if len(self.id + parameters) > 92:
            parameters = f"\n    {parameters}\n"
        function = (
            f"def {name}({parameters}):\n"
            f'    {raw}"""{docstring}{end}"""\n'
            "    raise NotImplementedError\n"
        )
        if self.method:
            return f"class {self.method[0]}:\n{textwrap.indent(function, '    ')}"
        return function

    def passed(self, arguments: Arguments) -> Arguments:
        """Those of a check's arguments that the student's function gets."""
        left_out = self.fixed | {"size"} if self.one_draw else self.fixed
        return {name: value for name, value in arguments.items() if name not in left_out}

    def statement_in(self, language: Language) -> str:
        task = for_r(self.task, self.r_wording) if language == "r" else self.task
        rules = []
        if self.is_variable and self.inputs:
            names = listed([f"`{name}`" for name in self.inputs])
            rules.append(f"Work it out from {names}: your code is also run on other values.")
        if self.globals:
            names = listed([f"`{name}`" for name in self.globals])
            rules.append(f"Your code may use {names} without defining {_it(self.globals)}.")
        if conversions := _conversions_in_words(self.conversions, language):
            rules.append(conversions)
        kept = [f"`{name}`" for name in self.parameters if name in self.preserved]
        if language == "python" and kept:  # R copies whatever a function changes.
            rules.append(f"Leave {listed(kept)} unchanged: the caller still needs {_it(kept)}.")
        if language == "r" and self.indices:
            rules.append(f"As is usual in R, numbering starts from 1 in {_in_words(self.indices)}.")
        if self.may_use is not None:
            rules.append(
                f"Use {families.describe(self.may_use, language)}, and your own functions in the"
                " same submission. A library's other samplers and quantile functions are refused."
                " Within that, any exact method passes."
            )
        if self.from_scratch:
            refused = listed(methods.describe(self.from_scratch, language))
            rules.append(
                f"Write the method yourself: a library's ready-made {refused} are refused."
                " Helpers, such as linear algebra, special functions and densities, are allowed."
            )
        usage = self.usage.paragraphs(self.id, language) if self.usage else []
        if language == "r" and usage:
            usage[0] = for_r(usage[0], self.r_wording)
        return "\n\n".join([task, *usage, *(textwrap.fill(rule, 92) for rule in rules)])

    def template_in(self, language: Language) -> str:
        if language == "python":
            return self.template
        if self.is_variable:
            return self._variable_template("r")
        comment = "".join(
            f"#' {line}".rstrip() + "\n" for line in self.statement_in("r").split("\n")
        )
        if self.usage:
            return f"{comment}{variable(self.id, 'r')} <- {self.usage.r_stub()}\n"
        parameters = ", ".join(variable(name, "r") for name in self.parameters if name != "rng")
        if len(self.id + parameters) > 84:
            parameters = f"\n  {parameters}\n"
        body = '{\n  stop("not implemented")\n}'
        return f"{comment}{variable(self.id, 'r')} <- function({parameters}) {body}\n"

    def _variable_template(self, language: Language) -> str:
        lines = self.statement_in(language).split("\n")
        comment = "".join(f"# {line}".rstrip() + "\n" for line in lines)
        blank = "= ..." if language == "python" else "<- NULL"
        return f"{comment}{self.setting.get(language, '')}{variable(self.id, language)} {blank}\n"

    def job(self, program: Program, seed: int, hidden: Sequence[str]) -> Load:
        """What a worker is told. It may not import the `hidden` modules."""
        job = Load(
            program, list(self.parameters), seed, self.may_use, list(hidden), self.by_position
        )
        job = replace(job, methods=methods.names_of(self.from_scratch, program.language))
        job = replace(job, conversions=dict(self.conversions), has_long_runs=self.has_long_runs)
        if self.usage:
            job = replace(job, call=self.usage.binding(program.function, program.language))
        elif self.method and program.function == self.method[0]:
            job = replace(job, method=self.method[1])
        elif program.script_start is not None:
            job = replace(job, call=variable(program.function, program.language))
        return replace(job, indices=self.indices, result_names=list(self.result_names))

    def result(
        self, outcome: Outcome, message: str, credit: float = 0.0, **details: Any
    ) -> ExerciseResult:
        """A result out of one point."""
        score = {"passed": 1.0, "ungraded": None}.get(outcome, credit)
        return ExerciseResult(
            id=self.id, outcome=outcome, score=score, max_score=1.0, message=message, **details
        )

    def stopped(self, call: str, error: Stopped, /, **details: Any) -> ExerciseResult:
        """The result of a call that gave nothing back."""
        if error.outcome == "missing":
            details.pop("call", None)
        message = f"{call} {str(error).removesuffix('.')}."
        details = arithmetic_details(error) | details
        return self.result(error.outcome, message, subject=call, location=error.location, **details)


def arithmetic_details(error: Exception) -> dict[str, Any]:
    """The difference and the diagnosis of a call that an overflow or a NaN stopped."""
    if not isinstance(error, Overflowed):
        return {}
    differences = [Difference("not finite")]
    diagnosis = STOPPED_ON_NAN if isinstance(error, MetNaN) else advice(differences)
    return {"differences": differences, "diagnosis": diagnosis}


def _conversions_in_words(conversions: Conversions, language: Language) -> str:
    names: dict[Conversion, list[str]] = {}
    for name, conversion in conversions.items():
        names.setdefault(conversion, []).append("every array" if name == EVERY else f"`{name}`")
    sentences = []
    for conversion, own in names.items():
        what = "a data frame" if language == "r" else _CONVERTED[conversion.kind]
        if expression := conversion.r if language == "r" else conversion.python:
            what = f"the value of `{expression}`, where `data` is {what}"
        if language == "python" or conversion.kind == "data frame":
            sentences.append(f"You get {listed(own)} as {what}.")
    return " ".join(sentences)


def _in_words(places: frozenset[str]) -> str:
    """The places that `in_r` was told hold indices: arguments, functions, and then the result."""
    named: dict[str, None] = {}
    for place in sorted(
        places, key=lambda place: (place.startswith("return"), "." in place, place)
    ):
        owner, _, inner = place.partition(".")
        if owner == "return":
            named[f"value {int(inner) + 1} of your result" if inner else "your result"] = None
        else:
            named[f"calls of `{owner}`" if inner else f"`{owner}`"] = None
    return listed(list(named))


def _it(things: Sized) -> str:
    return "it" if len(things) == 1 else "them"


def listed(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
