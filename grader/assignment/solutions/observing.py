"""Gathers all that running a lecturer's document shows of one exercise, and keeps it."""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.solutions.cases import LecturersCall, own_calls, written_calls
from fairdraw.assignment.solutions.extra_case import Case, ExtraCaseFinder
from fairdraw.assignment.solutions.functions import LecturersAnswer, LecturersCode
from fairdraw.assignment.solutions.given_data import drawn_anew, simulated_data, stated_data
from fairdraw.assignment.solutions.helper_calls import (
    GENERATOR,
    decoded,
    global_named,
    helper,
    identifier,
    opaque_in,
    same,
)
from fairdraw.assignment.solutions.kinds import COUNT, SolutionForm, SolutionRuns, is_count
from fairdraw.assignment.solutions.options import Explained, SolutionOptions
from fairdraw.assignment.solutions.sheet_data import sheet_data
from fairdraw.assignment.solutions.solution_file import (
    Solution,
    SolutionFile,
    frames_among,
    require_loading,
    seeding_in,
)
from fairdraw.assignment.solutions.workers import (
    LecturersJob,
    SolutionFailed,
    Unsuitable,
    failure,
    with_earlier_causes,
)
from fairdraw.checks.brief import SheetData
from fairdraw.reports.records import Location
from fairdraw.sandbox.installation import installed_software
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.signatures import is_generator
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.statements import Statement

#: How many of the lecturer's own calls become cases. Random cases share one budget of draws.
_MOST_CASES, _MOST_RANDOM_CASES = 8, 4
#: A count that a case leaves out, while the solution is tried.
_SOME = 1001
#: The lecturer's own count is made up to so many times larger, but no larger than that.
_LONGER, _LONG_ENOUGH = 10, 10_000


@dataclass(frozen=True)
class ExtraFunction:
    """A summary, a check or a target, with its parameters and what a student is to read."""

    code: LecturersCode
    parameters: list[str]
    message: str = ""


@dataclass(frozen=True)
class Observations:
    form: SolutionForm
    solution: LecturersAnswer
    right_answers: list[LecturersAnswer]
    mistakes: list[LecturersAnswer]
    #: Under "cases", "hidden" and "extreme".
    cases: dict[str, list[Case]]
    given: dict[str, Any]
    #: The names that it is part of a variable's answer to draw.
    own_draws: list[str]
    extras: dict[str, ExtraFunction]
    heading: str
    #: The names of the solution, the functions that it calls, and all that markers call solutions.
    secrets: frozenset[str]
    #: The code that makes the solution, which may name data files.
    texts: list[str]
    #: Of the arguments that have one value in the lecturer's own calls: the values that the last
    #: case gives them, and those that have no other.
    moves: Case
    unvaried: list[str]
    sheet_data: SheetData | None


def observe(
    file: SolutionFile, name: str, options: SolutionOptions, limits: Limits
) -> Observations:
    """Run the solution of this name, and gather what that shows.

    The result is cached until the document's code, its data or the options change.
    """
    if options.by_hand is None:
        options = structs.replace(options, by_hand=file.speaks_of_hand_work)
    fingerprint = file.digest([repr(options), name])
    state = ascii((fingerprint, file.layout, limits, installed_software()))

    def make() -> Observations:
        observed = _Observer(Solution(file, name, limits), options, fingerprint).observations()
        # Compiled checks are kept by a digest of this, which must not depend on where it is from.
        restored: Observations = pickle.loads(pickle.dumps(observed))
        return restored

    return remembered(f"solution-{hashlib.sha256(state.encode()).hexdigest()}", make)


class _Observer:
    def __init__(self, solution: Solution, options: SolutionOptions, fingerprint: str) -> None:
        self._solution, self._options, self._fingerprint = solution, options, fingerprint
        self._given: dict[str, Any] = {}
        if options.kind == "variable" and not solution.is_variable:
            raise Unsuitable(
                f"{solution.location}: `{solution.name}` is a function, not a variable."
            )

    def observations(self) -> Observations:
        solution, options = self._solution, self._options
        self._given = stated_data(solution, options.given)
        inputs: Case = {}
        if solution.is_variable and options.cases:
            inputs = self._calls()["cases"][0].passed
        is_stated = options.stated_kind not in (None, "values")
        simulated = simulated_data(solution, self._given | inputs, is_stated)
        self._given |= simulated.data
        calls = self._calls()
        every = [call for some in calls.values() for call in some]
        statements = solution.statements({*self._given, *inputs})
        job = self._job(solution, every, list(inputs))
        require_loading(job, statements, solution.name)

        taken = dict.fromkeys(inputs, True) if solution.is_variable else _parameters(job, solution)
        seeding = self._seeding(job)
        names = self._names(taken, every, sets_seed=seeding is not None)
        cases = {key: [self._case(call, names) for call in calls[key]] for key in calls}
        lacking = self._lacking(names, cases)
        tried = [{**dict.fromkeys(lacking, _SOME), **case} for case in cases["cases"]]
        answer = LecturersAnswer(job, solution.name, solution.location, names)
        trials = SolutionRuns(answer, options, seeding)
        try:
            form = trials.form(tried)
            self._require_same_in_another_run(answer, tried, form, simulated.unseeded)
        except SolutionFailed as error:
            if lacking and not (every[0].passed or COUNT.fullmatch(lacking[0])):
                raise self._needs_cases(names[lacking[0]]) from None
            raise with_earlier_causes(error, job) from None
        if lacking and not (form.is_sized and lacking == [form.count]):
            raise self._needs_cases(names[lacking[0]])

        # The student's own default serves where the lecturer's does, except for a count.
        passed = {name for call in every for name in call.passed}
        kept = [n for n in names if names[n] in passed or n in (form.count, "rng")]
        ours = {name: _our_name(name, form) for name in kept}
        if options.cases is None:
            cases["cases"] = _suited(cases["cases"], form, trials, solution.language == "r")
        first = cases["cases"][0]
        cases = {key: _as_asked(some, ours, form) for key, some in cases.items()}
        texts = [statement.cell.text for statement in statements]
        moves: Case = {}
        constant: list[str] = []
        data = None
        if options.cases is None and solution.is_variable:
            data = sheet_data(solution, self._given, options, form)
        elif options.cases is None:
            cases["cases"] = _spread(cases["cases"], form)
            constant = [
                n for n in kept if n != form.count and _is_constant(ours[n], cases["cases"])
            ]
        # A stated truth or target may hold for the lecturer's own values alone.
        if constant and not (options.demands or options.target):
            counted = {form.count: tried[0][form.count]} if form.count else {}
            moves = ExtraCaseFinder(trials, form, texts).moves(first | counted, constant)
            if moves:
                cases["cases"] += _as_asked([first | moves], ours, form)

        own = [
            solution.definition.statement,
            *(statements if solution.is_variable else solution.functions),
        ]
        answer = replace(
            answer,
            names={ours[name]: names[name] for name in kept},
            keys=form.keys,
            layout=form.layout,
            is_random=form.kind != "values",
            is_sized=form.is_sized,
            fingerprint=self._fingerprint,
            cells=self._cells(own),
        )
        called = [name for statement in solution.functions for name in statement.sets]
        return Observations(
            form,
            answer,
            [self._variant(name, answer, every) for name in options.also_correct],
            [
                self._variant(name, answer, every, message)
                for name, message in self._explained(options.mistakes).items()
            ],
            cases,
            self._given,
            simulated.own,
            self._extras(statements, every),
            solution.definition.statement.cell.heading,
            frozenset({solution.name, *called, *solution.file.marked_functions}),
            texts,
            {names[name]: value for name, value in moves.items()},
            [names[name] for name in constant if name not in moves],
            data,
        )

    def _calls(self) -> dict[str, list[LecturersCall]]:
        solution, options = self._solution, self._options
        written = [options.cases] if isinstance(options.cases, str) else options.cases
        if written == []:
            raise Unsuitable(f"cases for {solution.name}: it is empty.")
        by_key = {"cases": written or [], "hidden": options.hidden, "extreme": options.extreme}
        calls = {key: written_calls(solution, by_key[key], self._given, key) for key in by_key}
        if not (written or solution.is_variable):
            every = own_calls(solution, self._given)
            plain = [c for c in every if opaque_in(c.passed, but=GENERATOR) is None]
            calls["cases"] = plain or every
        return calls | {"cases": calls["cases"] or [LecturersCall({}, {})]}

    def _job(
        self, of: Solution, calls: Sequence[LecturersCall], inputs: Sequence[str]
    ) -> LecturersJob:
        if of.is_variable:
            program = of.script(self._given, inputs)
        else:
            program = of.program(of.statements(self._given))
        arguments = [{identifier(n): v for n, v in (c.defaults | c.passed).items()} for c in calls]
        conversions = frames_among([self._given, *arguments])
        return LecturersJob(program, of.limits, self._given, conversions)

    def _names(
        self, taken: Mapping[str, bool], calls: Sequence[LecturersCall], sets_seed: bool
    ) -> dict[str, str]:
        """The lecturer's name for each parameter that is or may be passed, by our own."""
        solution, names = self._solution, {}
        for call in calls:
            for stray in sorted(call.passed.keys() - taken.keys()):
                raise Unsuitable(
                    f"{solution.location}: `{solution.name}` is called with {stray or 'a value'},"
                    f" which is none of its {'inputs' if solution.is_variable else 'parameters'}."
                )
        for name, is_required in taken.items():
            values = [call.passed[name] for call in calls if name in call.passed]
            defaults = [call.defaults.get(name) for call in calls]
            is_seed = is_generator(name) and sets_seed
            is_rng = is_generator(name) and all(value is None for value in values)
            if solution.is_variable and name != identifier(name):
                raise Unsuitable(f"cases for {solution.name}: an input cannot be named {name}.")
            if is_seed or is_rng or any(value is GENERATOR for value in values):
                if solution.language == "python" and "rng" not in names:
                    names["rng"] = name
                    continue
                if solution.language == "r" and not (is_required and values):
                    continue
            if values or is_required or (COUNT.fullmatch(name) and any(map(is_count, defaults))):
                names[identifier(name)] = name
        return names

    def _case(self, call: LecturersCall, names: Mapping[str, str]) -> Case:
        values = call.defaults | call.passed
        case = {ours: values[name] for ours, name in names.items() if name in values}
        case.pop("rng", None)
        for name, value in case.items():
            if opaque := opaque_in(value):
                raise Unsuitable(
                    f"{self._solution.location}: `{self._solution.name}` is called with a"
                    f" {opaque.kind} as {names[name]}, which cannot be handed to a student. An"
                    " argument is made of numbers, text, lists, data frames and functions."
                )
        return case

    def _lacking(self, names: Mapping[str, str], cases: Mapping[str, list[Case]]) -> list[str]:
        """The parameter that some case leaves out. It can only be the number of draws."""
        every = [case for some in cases.values() for case in some]
        lacking = [name for name in names if name != "rng" and any(name not in c for c in every)]
        lacking.sort(key=lambda name: bool(COUNT.fullmatch(name)))
        if len(lacking) > 1:
            raise self._needs_cases(names[lacking[0]])
        return lacking

    def _needs_cases(self, parameter: str) -> Unsuitable:
        solution = self._solution
        why = "a case gives" if self._options.cases else "the document's own calls give"
        return Unsuitable(
            f"{solution.location}: `{solution.name}` needs a value for {parameter}, and {why} none."
            f" Write some, as in cases = [{{ {identifier(parameter)} = 2 }}]."
        )

    def _seeding(self, job: LecturersJob) -> Location | None:
        """Where each call sets a seed. For a variable, that is one which could not be taken out."""
        snippets = [statement.snippet for statement in self._solution.functions]
        if self._solution.is_variable:
            snippets = job.program.snippets[job.program.script_start :]
        return next(filter(None, map(seeding_in, snippets)), None)

    def _require_same_in_another_run(
        self,
        answer: LecturersAnswer,
        cases: Sequence[Case],
        form: SolutionForm,
        unseeded: Mapping[str, Location],
    ) -> None:
        """Refuse a solution that gives another result when the document is run again.

        Its top-level code may have read the clock, or drawn the `unseeded` names.
        """
        if form.count:
            cases = [case | {form.count: min(case[form.count], _LONG_ENOUGH)} for case in cases]
        results = []
        for each in answer, replace(answer, job=replace(answer.job, seed=1)):
            trials = SolutionRuns(each, self._options, None)
            results.append([trials.values(case, form.keys) for case in cases[:_MOST_RANDOM_CASES]])
        if same(*results):
            return
        if unseeded:
            raise drawn_anew(answer.name, unseeded)
        raise failure(
            answer.location,
            f"`{answer.name}` is not repeatable:",
            "it gave another result when the document was run again. Does something that it reads"
            " come from the clock, or from draws without a seed?",
        )

    def _cells(self, statements: Sequence[Statement]) -> list[Cell]:
        """The source of an answer, which is the first statement, and of its helpers."""
        file = self._solution.file
        others = [s for s in statements[1:] if s is not statements[0] and not file.is_given(s)]
        cells = [s.cell for s in others if s.kind in ("function", "code")]
        return [statements[0].cell, *cells]

    def _other(self, name: str) -> Solution:
        other = Solution(self._solution.file, name, self._solution.limits)
        other.position = max(other.position, self._solution.position)
        return other

    def _variant(
        self,
        name: str,
        solution: LecturersAnswer,
        calls: Sequence[LecturersCall],
        message: str = "",
    ) -> LecturersAnswer:
        """A mistake or a right answer. It takes some of the solution's parameters, by name."""
        other = self._other(name)
        if other.is_variable != solution.is_variable:
            wanted = "variable" if solution.is_variable else "function"
            raise Unsuitable(f"{other.location}: `{name}` must be a {wanted}, as the solution is.")
        job = self._job(other, calls, list(solution.names))
        require_loading(job, other.statements(self._given), name)
        names = solution.names
        if not other.is_variable:
            taken = _parameters(job, other)
            for stray in (n for n in taken if taken[n] and n not in names.values()):
                raise Unsuitable(
                    f"{other.location}: `{name}` takes {stray}, but must take some of"
                    f" ({', '.join(names.values())}), as `{solution.name}` names them."
                )
        cells = [other.definition.statement.cell]
        left_out = [] if other.is_variable else [n for n in names if names[n] not in taken]
        variant = replace(solution, job=job, name=other.name, location=other.location)
        return replace(variant, message=message, cells=cells, ignored=left_out)

    def _explained(self, functions: Explained) -> dict[str, str]:
        """What a student is to read, by function: by default its docstring or comment."""
        if isinstance(functions, dict):
            return functions
        messages = {}
        for name in functions:
            other = self._other(name)
            messages[name] = other.docstring or other.file.comment_above(other.definition.statement)
            if not messages[name]:
                raise Unsuitable(
                    f"{other.location}: `{name}` needs a comment right above it, which is what a"
                    " student will read."
                )
        return messages

    def _extras(
        self, secret: Sequence[Statement], calls: Sequence[LecturersCall]
    ) -> dict[str, ExtraFunction]:
        options, extras = self._options, {}
        messages = self._explained(options.checks)
        for name in filter(None, [options.summary, options.target, *messages]):
            other = self._other(name)
            if other.is_variable:
                raise Unsuitable(f"{other.location}: `{name}` must be a function.")
            job = replace(self._job(other, calls, []), role="check")
            require_loading(job, other.statements(self._given), name)
            taken = list(_parameters(job, other))
            # As for Python's own: it may go out if it uses only its arguments and libraries.
            alone = other.statements({*self._given, *taken})
            own = [statement for statement in alone if statement.kind != "import"]
            is_public = len(own) == 1 and own[0] not in secret and not job.program.files
            if is_public:
                job = replace(job, program=other.program(alone))
            code = LecturersCode(job, other.name, other.location, is_public=is_public)
            extras[name] = ExtraFunction(code, taken, messages.get(name, ""))
        return extras


def _parameters(job: LecturersJob, of: Solution) -> dict[str, bool]:
    """Whether each of a function's parameters is required."""
    listed = helper("parameters", of.language, global_named(of.name, of.language))
    code = LecturersCode(job, of.name, of.location)
    taken = decoded(code.evaluate(helper("encoded", of.language, listed), {}))
    return dict(taken or {})


def _our_name(name: str, form: SolutionForm) -> str:
    """A parameter's name in the exercise.

    A sampler's number of draws is called `size`, and nothing else may be.
    """
    if form.is_sized and name == form.count:
        return "size"
    return "size_" if name == "size" and form.kind in ("sampler", "kernel") else name


def _as_asked(cases: Sequence[Case], ours: Mapping[str, str], form: SolutionForm) -> list[Case]:
    """The distinct cases under the exercise's names. A check chooses a sampler's size itself."""
    names = [name for name in ours if not (form.is_sized and name == form.count)]
    distinct: list[Case] = []
    for case in cases:
        renamed = {ours[name]: case[name] for name in names if name in case}
        if not any(same(renamed, earlier) for earlier in distinct):
            distinct.append(renamed)
    return distinct


def _is_constant(name: str, cases: Sequence[Case]) -> bool:
    return name in cases[0] and all(same(case[name], cases[0][name]) for case in cases)


def _spread(cases: Sequence[Case], form: SolutionForm) -> list[Case]:
    """A few of the cases, from first to last."""
    most = _MOST_CASES if form.kind == "values" else _MOST_RANDOM_CASES
    places = np.linspace(0, len(cases) - 1, min(most, len(cases)))
    return [cases[round(place)] for place in places]


def _suited(cases: list[Case], form: SolutionForm, trials: SolutionRuns, is_r: bool) -> list[Case]:
    """The lecturer's own calls, as far as they make fair and telling cases."""
    if form.kind == "values":
        runs = [(case, trials.values(case, form.keys)) for case in cases]
        usable = [(case, run) for case, run in runs if not any(np.isnan(p).any() for p in run)]
        if is_r:
            return [one for each in usable or runs for one in _singly(*each, form, trials)]
        return [case for case, _ in usable or runs]
    count, has_functions = form.count, any(map(callable, cases[0].values()))
    if not count or form.is_sized or form.is_costly or has_functions:
        return cases
    # A short run allows so wide a tolerance that mistakes would pass.
    return [c | {count: max(c[count], min(_LONGER * c[count], _LONG_ENOUGH))} for c in cases]


def _singly(
    case: Case, run: list[np.ndarray], form: SolutionForm, trials: SolutionRuns
) -> list[Case]:
    """A call on a grid as calls at a few points, since a right answer need not be vectorised."""
    vectors = [name for name, value in case.items() if isinstance(value, np.ndarray)]
    if len(vectors) != 1 or len(run) != 1 or run[0].shape != case[vectors[0]].shape:
        return [case]
    name, whole = vectors[0], run[0]
    if whole.ndim != 1 or len(whole) < _MOST_CASES:
        return [case]
    places = np.linspace(0, len(whole) - 1, _MOST_CASES).round().astype(int)
    cases = [case | {name: case[name][place].item()} for place in places]
    with suppress(SolutionFailed, Unsuitable):
        if same(
            [trials.values(one, form.keys) for one in cases], [[np.array(whole[p])] for p in places]
        ):
            return cases
    return [case]
