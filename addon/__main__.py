"""`python -m vertex_ao`, and the `vertex-ao` command."""

import os
import sys

from .cli import main


def run(program: str = "vertex-ao") -> int:
    # numpy's threads spin as they start, and nothing here gives them work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return main(sys.argv[1:], program, starts_early=True)


if __name__ == "__main__":
    sys.exit(run("python -m vertex_ao"))
