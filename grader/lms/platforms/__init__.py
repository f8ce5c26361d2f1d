"""One file for each platform: how it names what it sends out, and what it takes back."""

from fairdraw.lms.platforms.base import Platform
from fairdraw.lms.platforms.blackboard import Blackboard
from fairdraw.lms.platforms.canvas import Canvas
from fairdraw.lms.platforms.gradescope import Gradescope
from fairdraw.lms.platforms.moodle import Moodle
from fairdraw.lms.platforms.plain import PlainFiles
from fairdraw.lms.platforms.repositories import Repositories

#: In the order in which they are offered a download's files: the most distinctive names first.
PLATFORMS: list[Platform] = [Gradescope(), Moodle(), Blackboard(), Canvas(), Repositories()]
#: It takes whatever they leave.
PLAIN_FILES = PlainFiles()


def platform_called(name: str | None) -> Platform:
    return next((platform for platform in PLATFORMS if platform.name == name), PLAIN_FILES)
