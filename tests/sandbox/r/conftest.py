import shutil

import pytest


@pytest.fixture(autouse=True)
def _r_is_installed(require):
    require(shutil.which("Rscript"), "R")


@pytest.fixture
def r(worker):
    return worker.in_r()
