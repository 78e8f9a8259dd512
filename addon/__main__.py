"""`python -m vertex_ao`"""

import sys

from .pipeline.command import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], "python -m vertex_ao"))
