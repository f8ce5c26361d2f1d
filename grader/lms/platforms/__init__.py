"""One file for each platform: how it names what it sends out, and what it takes back."""

from fairdraw.lms.platforms.base import Platform
from fairdraw.lms.platforms.blackboard import Blackboard, BlackboardGradebook
from fairdraw.lms.platforms.brightspace import Brightspace, BrightspaceGradebook
from fairdraw.lms.platforms.canvas import Canvas, CanvasGradebook
from fairdraw.lms.platforms.gradescope import Gradescope
from fairdraw.lms.platforms.moodle import Moodle, MoodleGradebook, MoodleWorksheet
from fairdraw.lms.platforms.nbgrader import Nbgrader
from fairdraw.lms.platforms.plain import PlainFiles
from fairdraw.lms.platforms.repositories import Repositories
from fairdraw.lms.sheets import GradeSheet

#: In the order in which they are offered a download's files: the most distinctive names first.
PLATFORMS: list[Platform] = [
    Gradescope(),
    Moodle(),
    Brightspace(),
    Blackboard(),
    Canvas(),
    Repositories(),
    Nbgrader(),
]
#: It takes whatever they leave.
PLAIN_FILES = PlainFiles()
#: Their grade sheets, likewise the most distinctive first.
SHEETS: list[type[GradeSheet]] = [
    CanvasGradebook,
    BrightspaceGradebook,
    BlackboardGradebook,
    MoodleWorksheet,
    MoodleGradebook,
]


def platform_called(name: str | None) -> Platform:
    return next((platform for platform in PLATFORMS if platform.name == name), PLAIN_FILES)
