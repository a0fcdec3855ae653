"""The same work in this checkout and in an earlier release, as ratios. It takes about three minutes.

    git worktree add ../release 36ac54e
    python -m benchmarks.against_release --release ../release --data FOLDER

The two sides take turns, each in a new process that has already loaded its compiled kernels.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import recloop
from benchmarks.measure import Row, agree, processor, speed_up
from recloop.analyses.reproduce.exposure import experiments

CHECKOUT = Path(__file__).resolve().parents[1]
ONE_THREAD = dict.fromkeys(["NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")

# Reads a scenario, and prints the CPU seconds of a study of it and the mean of one metric.
STUDY = """
import json, sys, time, recloop
scenario, metric = json.loads(sys.argv[1]), sys.argv[2]
options = {"jobs": 1, "report": False, "quiet": True}
recloop.run(scenario | json.loads(sys.argv[3]), **options)
start = time.process_time()
results = recloop.run(scenario, **options)
print(time.process_time() - start, results.outcomes[metric].mean())
"""

# The same for a model: the least CPU seconds of a whole `run_model`, or of as many single steps, over some tries.
MODEL = """
import json, sys, time, recloop
times = []
for _ in range(6):
    model = recloop.LoopModel(json.loads(sys.argv[1]))
    start = time.process_time()
    while model.running:
        getattr(model, sys.argv[2])()
    times.append(time.process_time() - start)
print(min(times), model.datacollector.get_model_vars_dataframe().hit_rate.mean())
"""


class Timed(NamedTuple):
    seconds: float
    answer: float


@dataclass(frozen=True)
class Bench:
    release: Path
    data: Path | None
    full: bool

    def compare(self, work: str, timer: Callable[[Path], Timed], target: float, turns: int) -> Row:
        """`timer` does the work with the recloop in a given folder. The hit rates must agree within luck."""
        timings = [(timer(CHECKOUT), timer(self.release)) for _ in range(turns)]
        ours, theirs = (statistics.median(timed.seconds for timed in side) for side in zip(*timings, strict=True))
        agreement = agree("hit rate", *(timed.answer for timed in timings[-1]), within=0.01)
        return speed_up(work, "The release", ours, theirs, target, agreement)


def python(root: Path, *arguments: object, **environment: str) -> str:
    """What Python prints when its recloop is the one in `root`."""
    with TemporaryDirectory() as empty:  # or the working folder's recloop would be found first
        settings = os.environ | environment | {"PYTHONPATH": str(root)}
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], cwd=empty, env=settings, capture_output=True, text=True
        )
    if done.returncode:
        raise SystemExit(f"{root}: {done.stderr}")
    return done.stdout


def study(scenario: dict[str, Any]) -> Callable[[Path], Timed]:
    """CPU seconds of `recloop.run` on one thread, after a tiny run of the same kind."""
    tiny: dict[str, Any] = {"steps": 1, "replications": 1}
    if "users" in scenario:  # else they come from a file
        tiny |= {"steps": 7, "users": scenario["users"] | {"count": 100}}

    def timer(root: Path) -> Timed:
        printed = python(root, "-c", STUDY, json.dumps(scenario), "hit_rate", json.dumps(tiny), **ONE_THREAD)
        return Timed(*map(float, printed.split()))

    return timer


def model(scenario: dict[str, Any], method: str) -> Callable[[Path], Timed]:
    def timer(root: Path) -> Timed:
        return Timed(*map(float, python(root, "-c", MODEL, json.dumps(scenario), method, **ONE_THREAD).split()))

    return timer


def command(*arguments: object, warm_up: tuple[str, ...], results: str = "") -> Callable[[Path], Timed]:
    """Seconds on the clock of a whole command, on all cores. A shorter one before it leaves the kernels compiled."""

    def timer(root: Path) -> Timed:
        with TemporaryDirectory() as scratch:
            python(root, "-m", "recloop", *arguments, *warm_up, "--out", Path(scratch, "first"))
            start = time.perf_counter()
            python(root, "-m", "recloop", *arguments, "--out", Path(scratch, "second"))
            elapsed = time.perf_counter() - start
            return Timed(elapsed, recloop.load(Path(scratch, "second", results)).outcomes["hit_rate"].mean())

    return timer


def _read(path: str) -> dict[str, Any]:
    return tomllib.loads((CHECKOUT / path).read_text(encoding="utf-8"))


def opinion_loop(bench: Bench) -> Iterator[Row]:
    scenario = {"seed": 0, "steps": 500, "users": {"count": 100_000}}
    yield bench.compare("`run_model` of the opinion loop, 100,000 users", model(scenario, "run_model"), 3, turns=3)
    yield bench.compare("The same, by 500 calls of `step`", model(scenario, "step"), 0.9, turns=1)
    tied = {"seed": 0, "steps": 300, "users": {"count": 4000}, "network": {"kind": "random", "degree": 44}}
    yield bench.compare("300 steps with 4,000 users and 88,000 ties", model(tied, "step"), 0.9, turns=1)


def pear_mf(bench: Bench) -> Iterator[Row]:
    joined = _read("recloop/presets/joined.toml")
    scenario = joined | {"arms": {"pear_mf": joined["arms"]["pear_mf"]}}
    yield bench.compare("PEAR-MF in `joined`", study(scenario), 3, turns=3 if bench.full else 1)


def popularity(bench: Bench) -> Iterator[Row]:
    catalogue = {"kind": "synthetic", "items": 1000}
    scenario = {"users": {"count": 10_000}, "catalogue": catalogue, "slate_size": 10, "recommender": "popularity"}
    work = "Popularity, 10,000 users × 1,000 items, 20 steps with slates of 10, default metrics"
    yield bench.compare(work, study(scenario | {"steps": 20}), 3, turns=3)


def large_study(bench: Bench) -> Iterator[Row]:
    scenario, work = _read("examples/large_study.toml"), "The large study"
    if not bench.full:
        scenario |= {"replications": 1, "users": scenario["users"] | {"count": 4000}}
        work += ": 1 of its 20 replications, with 4,000 of its 10,000 users"
    yield bench.compare(work, study(scenario), 2.5, turns=1)


def exposure(bench: Bench) -> Iterator[Row]:
    work = "`reproduce exposure`"
    if bench.data is None:
        yield Row(work, "The release", "skipped: it needs --data", "", None, "")
        return
    movielens = bench.data / "ml-100k"
    if bench.full:
        timer = command("reproduce", "exposure", "--data", movielens, warm_up=("--quick",), results="runs/figure-2")
    else:
        timer = study(
            experiments.scenario(
                experiments.DEFAULT, {"path": str(movielens), "truth_epochs": 300}, rounds=10, repeats=1
            )
        )
        work += ": one replication of Figure 2, which is 6 of its 225 runs"
    yield bench.compare(work, timer, 2.5, turns=1)


def joined(bench: Bench) -> Iterator[Row]:
    timer = command("run", "joined", warm_up=("--set", "steps=2", "--set", "replications=1"))
    yield bench.compare("A second `recloop run joined`, with its report", timer, 2, turns=3 if bench.full else 1)


GROUPS = {group.__name__: group for group in (opinion_loop, pear_mf, popularity, large_study, exposure, joined)}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.against_release", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--release", type=Path, required=True, help="a checkout, or a folder made by pip's --target")
    parser.add_argument("--data", type=Path, help="a folder with ml-100k/")
    parser.add_argument("--full", action="store_true", help="the whole of each study, which takes about an hour")
    parser.add_argument("--only", action="append", choices=list(GROUPS), help="run just this group")
    arguments = parser.parse_args()
    release = arguments.release.resolve()
    if not (release / "recloop" / "__init__.py").is_file():
        parser.error(f"{release} holds no recloop package")
    bench = Bench(release, arguments.data and arguments.data.resolve(), arguments.full)
    version = python(release, "-c", "import recloop; print(recloop.__version__)").strip()
    print(f"Against recloop {version}, on {processor()}.\n")
    print("| Work | Against | Measured | Target | Details |\n|---|---|---|---|---|")
    for name in arguments.only or GROUPS:
        for row in GROUPS[name](bench):
            target = row.target + ", **missed**" * (row.met is not None and not row.met)
            print(f"| {row.work} | {row.against} | {row.measured} | {target} | {row.details} |", flush=True)


if __name__ == "__main__":
    main()
