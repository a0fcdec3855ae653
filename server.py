"""`python server.py` opens the explorer. It takes the same arguments as `recloop serve`."""

import sys

from recloop.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
