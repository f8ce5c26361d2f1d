#!/usr/bin/env bash
# Installs fairdraw in /opt/fairdraw, on Debian or Ubuntu, as root.
set -euo pipefail
cd "$(dirname "$0")"

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -y -qq --no-install-recommends ca-certificates libseccomp2 python3-pip r-base-core

# The assignment's R packages: ready built where the system has them, and else from CRAN.
while read -r package; do
  apt-get install -y -qq --no-install-recommends "r-cran-${package,,}" </dev/null && continue
  apt-get install -y -qq --no-install-recommends r-base-dev </dev/null
  Rscript -e 'p <- commandArgs(TRUE); install.packages(p); loadNamespace(p)' "$package" </dev/null
done <r-packages.txt

# The system's Python may be too old for fairdraw, and Gradescope's own harness runs on it. So it
# only fetches another from conda-forge, which goes beside it and stays off the PATH.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m pip install --quiet --no-cache-dir --only-binary :all: --target "$scratch" 'py-rattler<0.31'
PYTHONPATH=$scratch RATTLER_CACHE_DIR=$scratch/cache python3 - "$(cat python-version)" <<'PYTHON'
import asyncio, os, sys
from rattler import VirtualPackage, install, solve

async def fetch(version):
    wanted = [f"python {version}.*", "pip"]
    found = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(found, "/opt/fairdraw", show_progress=False)

asyncio.run(fetch(sys.argv[1]))
os._exit(0)  # Rattler's threads can abort Python as it shuts down.
PYTHON

/opt/fairdraw/bin/python -I -m pip install --quiet --no-cache-dir ./fairdraw-*.whl -r requirements.txt

# Where the assignment is part of the image, fail now if it cannot be graded.
if [ -f autograder.json ]; then
  /opt/fairdraw/bin/python -I -m fairdraw.publish.platforms .
fi
