"""`python run.py` runs the default study. It takes the same arguments as `recloop run`."""

import sys

from recloop.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
