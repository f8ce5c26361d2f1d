"""Classroom 50 runs this in a student's checkout. It installs fairdraw, and grades."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent


def grade(environment: str) -> int:
    venv.create(environment, symlinks=True, with_pip=True)
    # Isolated, so that no file of the student's can stand in for a module.
    python = [f"{environment}/bin/python", "-I", "-m"]
    wheels = map(str, HERE.glob("release/.fairdraw/*.whl"))
    install = ["pip", "install", "--quiet", *wheels, "-r", "requirements.txt"]
    subprocess.run([*python, *install], cwd=HERE, check=True)
    paths = map(str, (HERE, Path.cwd(), Path.cwd() / "result.json"))
    return subprocess.run([*python, "fairdraw.publish.platforms", *paths], check=False).returncode


def main() -> None:
    with tempfile.TemporaryDirectory() as environment:
        fault = grade(environment)
    result = json.loads(Path("result.json").read_bytes())
    outcomes = [test["outcome"] for test in result["tests"]]
    ungraded = outcomes.count("ungraded")
    # Any status but 0 discards the result, and records an error in place of a score.
    if fault and ungraded == len(outcomes):
        sys.exit("fairdraw could grade nothing. The cause is above.")
    status = "success" if set(outcomes) == {"passed"} else "failure"
    if fault:
        status = "error"
    summary = f"Provisional score: {result['score']}/{result['max-score']}"
    if ungraded:
        summary += f", with {ungraded} NOT GRADED"
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write(f"status={status}\nsummary={summary}\n")


if __name__ == "__main__":
    main()
