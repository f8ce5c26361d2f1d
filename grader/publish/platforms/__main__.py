"""What an exported autograder runs, given its FOLDER, the SUBMISSION and the RESULTS file.

Given the folder alone, it makes sure that the assignment there can be graded.
"""

import os
import sys
from pathlib import Path

from fairdraw.errors import InputError

if __name__ == "__main__":
    # A container shows all its host's cores, and a thread for each would use up its small share.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from fairdraw.publish.platforms.running import autograde, require_gradable

    folder, *paths = map(Path, sys.argv[1:])
    try:
        if not paths:
            require_gradable(folder)
        elif not autograde(folder, *paths):
            sys.exit(3)
    except InputError as error:
        sys.exit(str(error))
