"""The items that are marked by hand: their prompts, model answers and students' answers."""

from functools import cached_property
from pathlib import Path

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.tasks import Assignment
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.prose import HandedOutText, without_images, written_answers
from fairdraw.submissions.written import Prompt, WrittenAnswer, located, whole_answer

#: The files of a starter that hold no answers.
_STARTER_FILES = "requirements.txt", "test_answers.py", "check.R", "check.yml"


class Questions:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._ignored = {*_STARTER_FILES, *(Path(name).name for name in assignment.data_files)}
        document = SourceDocument(assignment.document) if assignment.document else None
        self._in_document = document.questions() if document else {}
        #: The prose that students were given, and each item's place in it.
        self._given = [paragraph.text for paragraph in document.given] if document else []
        self._prompts: dict[str, Prompt] = {}
        for item in assignment.manual:
            if question := self._in_document.get(item):
                self._prompts[item] = Prompt(question.paragraphs, question.is_written)
            else:  # A starter ends with a heading for each, and its prompt.
                start = len(self._given)
                self._given += filter(None, [item, *self.prompt(item).split("\n\n")])
                self._prompts[item] = Prompt(range(start, len(self._given)))

    def prompt(self, item: str) -> str:
        """What students were asked, as Markdown. It may be nothing."""
        if question := self._in_document.get(item):
            return question.prompt
        return self._assignment.prompts.get(item, "")

    def model_answer(self, item: str) -> list[Block]:
        """The lecturer's own answer, with any mark scheme. It is for markers' eyes alone."""
        question = self._in_document.get(item)
        return question.model_answer if question else []

    def answers(self, path: Path) -> dict[str, WrittenAnswer]:
        """A submission's answer to each item: all its documents, where no answer can be located."""
        whole = whole_answer(path, self._ignored)
        found = located(whole, self._given, self._prompts)
        return {item: found.get(item, whole) for item in self._assignment.manual}

    def in_words(self, path: Path) -> str:
        """What a student wrote, as plain text: under each item's name, and then all the rest."""
        passages = {}
        if self._in_document:
            for item, answer in self.answers(path).items():
                if answer.is_located:
                    wants_words = self._prompts[item].wants_words
                    blocks = [b for b in answer.blocks if b.kind == "text" or not wants_words]
                    passages[item] = "\n\n".join(block.text for block in blocks)
        given = self._handed_out.together_with(passages.values())
        rest = written_answers(path, given, self._ignored)
        named = [f"[{item}]\n{without_images(text)}" for item, text in passages.items()]
        return "\n\n".join(filter(None, [*named, rest]))

    @cached_property
    def _handed_out(self) -> HandedOutText:
        from fairdraw.publish.handouts import handouts

        return HandedOutText(handouts(self._assignment))
