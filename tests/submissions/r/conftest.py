import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def suffix(require):
    require(shutil.which("Rscript"), "R")
    return ".R"
