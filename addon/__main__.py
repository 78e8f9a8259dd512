"""`python -m vertex_ao`, and the `vertex-ao` command."""

import sys

from .cli import main


def run() -> int:
    return main(sys.argv[1:], "vertex-ao")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], "python -m vertex_ao"))
