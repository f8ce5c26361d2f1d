import json
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

GRADE = "grade a.toml class --out out --jobs 1 --trust-submissions"
# A shell starts a background job, such as this test run may be, with interrupts ignored.
INTERRUPTIBLE = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(("how", "no_fork"), [("SIGINT", ""), ("SIGKILL", ""), ("SIGINT", "1")])
def test_nothing_is_lost_or_left_behind(
    course, start, fairdraw, add_student, monkeypatch, how, no_fork
):
    Path("a.toml").write_text("cpu_seconds = 86400\n[exercises]\nsample_exponential = 2")
    add_student("zed", "open('started', 'w'); time.sleep(9999)")
    monkeypatch.setenv("FAIRDRAW_NO_FORK", no_fork)
    process = start(f"{GRADE} --seed 7", INTERRUPTIBLE)
    wait_until(lambda: len(list(course.glob("out/.journal/verdicts/[!.]*"))) == 2)
    wait_until(lambda: list(course.glob("temporary/*/*/root/*/started")))
    family = psutil.Process(process.pid).children(recursive=True)

    process.send_signal(getattr(signal, how))
    _, complaint = process.communicate(timeout=120)
    if how == "SIGINT":
        assert process.returncode == 130
        assert complaint == "fairdraw: interrupted. The same command resumes where this stopped.\n"
    wait_until(lambda: all(map(has_ended, family)))
    assert not list((course / "temporary").iterdir())

    # With the judge broken, only a result that was kept can have a score.
    monkeypatch.setattr("fairdraw.checks.exercise.Compiled.judge", None)
    fairdraw(GRADE)
    results = json.loads(Path("out/results.json").read_text("utf-8"))
    assert (results["seed"], [s["score"] for s in results["submissions"]]) == (7, [2, 0, None])
