"""The students' templates, one file per topic. Run this module on a folder to write them there."""

import sys
from pathlib import Path

from fairdraw.assignment.catalogue import Topic, topics
from fairdraw.reports.files import write_atomically


def topic_template(topic: Topic) -> str:
    heading = (
        f'"""{topic.title}.\n\n'
        f"Write each function's body, and check it with `fairdraw check {topic.name}.py`."
        '\n"""\n\nimport numpy as np\n'
    )
    # Two blank lines go before a function, and one before anything else.
    briefs = [exercise.brief for exercise in topic.exercises]
    return heading + "".join(("\n" if b.is_variable else "\n\n") + b.template for b in briefs)


if __name__ == "__main__":
    for topic in topics():
        write_atomically(Path(sys.argv[1], f"{topic.name}.py"), topic_template(topic))
