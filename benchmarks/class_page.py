"""What the reports of a large class cost to write, to write again, and to use in Chromium.

The class is the demo's, repeated, with each exercise twice. No failure has a diagnosis, so each
must be clustered by its behaviour.
"""

import random
import shutil
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from scoreboard import Scoreboard, cpu_seconds

from fairdraw.assignment.file import read_assignment
from fairdraw.grading.run import grade_class
from fairdraw.publish.scaffold import write_demo
from fairdraw.reports.folder import write_reports
from fairdraw.reports.html.pages import class_page, student_page
from fairdraw.reports.records import SubmissionResult

ACTIONS = {
    "sort": "document.querySelector('.scores th:nth-child(2) button').click()",
    "search": "(box = document.querySelector('input')).value = '7';"
    "box.dispatchEvent(new Event('input'))",
}


def graded_demo(folder):
    write_demo(folder)
    assignment = read_assignment(folder / "assignment.toml")
    options = {"jobs": 2, "seed": 1, "trust_submissions": True, "progress": lambda *_: None}
    return grade_class(assignment, folder / "submissions", folder / "report", **options)


def enlarged(results, size):
    rng, submissions = random.Random(1), []
    for number in range(size):
        exercises = [
            replace(result, id=result.id + suffix, diagnosis=None)
            for suffix in ("", "_again")
            for result in rng.choice(results.submissions).exercises
        ]
        submissions.append(SubmissionResult.total(f"student {number}", exercises))
    return replace(results, submissions=submissions)


def browser_seconds(path):
    """The CPU time of the page's main thread, up to a finished layout."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session, spent = page.context.new_cdp_session(page), 0
        session.send("Performance.enable")
        page.goto(path.as_uri())
        for name, script in {"open": "", **ACTIONS}.items():
            page.evaluate(f"{script}; document.body.offsetHeight")
            metrics = session.send("Performance.getMetrics")["metrics"]
            now = next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")
            yield name, now - spent
            spent = now


if __name__ == "__main__":
    board = Scoreboard()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        demo = graded_demo(folder)
        seconds = cpu_seconds(lambda: [student_page(demo, each) for each in demo.submissions])
        board.at_most("ms for a student's page", 1000 * seconds / len(demo.submissions), 5)

        small = enlarged(demo, 300)
        write_reports(small, folder / "small")
        seconds = cpu_seconds(lambda: write_reports(small, folder / "small"))
        board.at_most("seconds to write 300 unchanged reports", seconds, 0.7)

        large, start = enlarged(demo, 2000), time.process_time()
        (folder / "index.html").write_text(class_page(large), "utf-8")
        board.at_most("seconds to write the class page of 2,000", time.process_time() - start, 2)
        for name, seconds in browser_seconds(folder / "index.html"):
            board.at_most(
                f"seconds to {name} it in Chromium", seconds, 1 if name == "open" else 0.2
            )
    board.finish()
