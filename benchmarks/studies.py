"""What the study runner and the command line add to the runs themselves."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import recloop
from benchmarks.measure import Row, duration, process, seconds, side_by_side, speed_up

FORTY_RUNS = """
import sys, recloop
sizes = {"replications": 8, "users.count": 4000, "steps": 100}
recloop.run("joined", sys.argv[1], jobs=int(sys.argv[2]), overwrite=True, report=False, **sizes)
"""


def rows(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        recloop.run("joined", replications=1, steps=2, jobs=1, report=False)  # compiles, if need be
        one, two = (process("-c", FORTY_RUNS, Path(scratch, jobs), jobs, NUMBA_NUM_THREADS="1")[0] for jobs in "12")
        if not recloop.load(Path(scratch, "1")).metrics.equals(recloop.load(Path(scratch, "2")).metrics):
            raise SystemExit("two workers changed the tables")
        yield speed_up("A study of 40 runs, two workers", "One worker", two, one, 1.8, "identical tables")

        def peak(runs: int) -> float:
            sizes = "--set", "steps=5", "--set", "users.count=100000", "--set", f"replications={runs}"
            return process("-m", "recloop", "run", "bubble", *sizes, "--jobs", 1, "--out", Path(scratch, f"m{runs}"))[1]

        few, many = peak(20), peak(200)
        details = f"{many:.2f} GB against {few:.2f} GB, with 100,000 users a run"
        yield Row("Peak memory of 200 runs", "20 runs", f"{many / few:.2f}×", "flat", many < 1.1 * few, details)

    tiny = {"steps": 1, "users": {"count": 10}, "sweep": {"recommender.epsilon": [n / 1000 for n in range(1000)]}}
    each = seconds(lambda: recloop.run(tiny)) / 1000
    yield Row("A sweep of 1,000 tiny runs", "", f"{duration(each)} a run", "< 20 ms", each < 0.02, "report included")

    def start_up(*arguments: str) -> float:
        return process(*arguments)[0]

    times = side_by_side(partial(start_up, "-m", "recloop", "--help"), partial(start_up, "-c", "import mesa"))
    yield speed_up("`recloop --help`", "`import mesa`", *times, 2, "whole processes")
