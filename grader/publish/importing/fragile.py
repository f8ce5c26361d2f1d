"""Finds the imported tests that fail right answers: by their seed, or by one KS test.

A test compares seeded output if its answer draws random numbers, and the solution fails it once
each seed in the notebook has been changed to another.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count

from msgspec import structs

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.solutions.survey import survey
from fairdraw.checks.imported import TestSuite
from fairdraw.judge.imported.running import NotebookRun
from fairdraw.judge.imported.scoring import credit
from fairdraw.submissions.program import Snippet

_KS = re.compile(r"\b(kstest|ks_[12]samp|ks\.test)\b")
_SEED = re.compile(
    r"((?:seed|rng|RandomState|random_state|Random|PCG64|MT19937)\w* *(?:\(|=|<-) *)(\d+)(?![\d.])",
    re.IGNORECASE,
)
_DRAWS = re.compile(
    r"random|\brng\b|\brvs\b|\b(sample|choices?|shuffle|permutation)\w*\(|\br(unif|norm|exp|binom"
    r"|pois|gamma|beta|t|chisq|geom|cauchy|multinom|weibull|logis|lnorm)\("
)
_ASSIGNED = re.compile(r"^(?:def +(\w+)|([\w.]+) *(?:=|<-))", re.MULTILINE)
_WORD = re.compile(r"\w+(?:\.\w+)*")


@dataclass(frozen=True)
class Fragile:
    question: str
    test: Snippet
    #: What the test does, in words that go on from its name.
    flaw: str
    #: The functions and variables that it reads, and of which fairdraw can make exercises.
    answers: list[str]
    #: Why it can make none of another.
    obstacle: str = ""


def fragile_tests(
    document: SourceDocument,
    suite: TestSuite,
    questions: Collection[str],
    run: Callable[[TestSuite], NotebookRun],
) -> list[Fragile]:
    """The first such test of each question. `run` runs a suite's solution."""
    found = [each for each in _found(document, suite, run) if each.question in questions]
    names = {name for each in found for name in each.answers}
    proposals = survey(document, names) if names else []
    offered, checked = set(), []
    for each in found:
        own = [proposal for proposal in proposals if proposal.name in each.answers]
        answers = [p.name for p in own if p.kind and p.name not in offered]
        obstacle = next((proposal.obstacle for proposal in own if proposal.obstacle), "")
        checked.append(replace(each, answers=answers, obstacle=obstacle))
        offered.update(answers)
    return checked


def _found(
    document: SourceDocument, suite: TestSuite, run: Callable[[TestSuite], NotebookRun]
) -> Iterator[Fragile]:
    random = _random_answers(document)
    reseeded = _reseeded(suite)
    question_runs = run(reseeded).questions if random and reseeded != suite else {}
    for question, group in suite.groups.items():
        events = question_runs[question].events if question in question_runs else []
        for number, test in enumerate(group.tests):
            names = [name for name in random if _reads(test.code.source, name)]
            if _KS.search(test.code.source):
                flaw = "runs one KS test, which fails some right answers and passes many wrong ones"
            elif names and events and credit(test, events[number]) < 1:
                flaw = "compares seeded output, so it fails a right answer that draws otherwise"
            else:
                continue
            yield Fragile(question, test.code, flaw, names)
            break


def _random_answers(document: SourceDocument) -> list[str]:
    """The names that cells with a solution set, by code that draws or uses what was drawn."""
    answers = {id(line.block) for line in document.lines if line.is_solution}
    random: dict[str, bool] = {}
    for block in document.whole.blocks:
        found = list(_ASSIGNED.finditer(block.text)) if block.kind == "code" else []
        for each, following in zip(found, [*found[1:], None], strict=False):
            code = block.text[each.end() : following.start() if following else None]
            if _DRAWS.search(code) or any(_reads(code, name) for name in random):
                name = each[1] or each[2]
                random[name] = random.get(name) or id(block) in answers
    return [name for name, is_answer in random.items() if is_answer]


def _reads(code: str, name: str) -> bool:
    return any(f"{word}.".startswith(f"{name}.") for word in _WORD.findall(code))


def _reseeded(suite: TestSuite) -> TestSuite:
    """The suite in which no seed is as it was, and no two are equal."""
    seeds = count(90_001)

    def changed(text: str) -> str:
        return _SEED.sub(lambda found: f"{found[1]}{next(seeds)}", text)

    def code(snippet: Snippet) -> Snippet:
        return structs.replace(snippet, source=changed(snippet.source))

    groups = {
        name: replace(group, tests=[replace(test, code=code(test.code)) for test in group.tests])
        for name, group in suite.groups.items()
    }
    solution = [step if isinstance(step, str) else code(step) for step in suite.solution]
    return replace(suite, groups=groups, solution=solution, preamble=changed(suite.preamble))
