import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_surroundings(tmp_path_factory):
    """Tests leave the user's cache alone, and do not write to the summary of a CI run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("GITHUB_ACTIONS", raising=False)
        yield


@pytest.fixture(scope="session")
def require():
    """Skip a test for want of something on a user's machine, but never in CI."""

    def skip_unless(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return skip_unless


@pytest.fixture(scope="session")
def shared_data(require):
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "the public data sets")
    return folder
