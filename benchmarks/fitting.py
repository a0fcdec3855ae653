"""`recloop fit` on a log of ten million rows, in a process of its own."""

import resource
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.measure import Row, agree, duration, process

USERS, STEPS = 100_000, 100
ALPHA, GAMMA, BASE_RATE = 0.2, 0.1, 0.1


def rows(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        log, out = Path(scratch, "log.csv"), Path(scratch, "out")
        _write_log(log)
        before = _processor_seconds()
        _, memory = process("-m", "recloop", "fit", log, "--out", out, NUMBA_NUM_THREADS="1")
        time = _processor_seconds() - before
        gamma = pd.read_csv(out / "estimates.csv", index_col="parameter").estimate["opinion.gamma"]
    work = f"Fitting {USERS * STEPS:,} impressions from CSV, with four rules compared and the report"
    yield Row(work, "", f"{duration(time)} of CPU", "≤ 180 s", time <= 180, agree("γ", gamma, GAMMA, 0.01))
    yield Row("The same, at its peak", "", f"{memory:.2f} GB", "≤ 2 GB", memory <= 2, "")


def _processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _write_log(path: Path) -> None:
    """Each user mostly sees the side that they last clicked on. The rows are shuffled."""
    rng = np.random.default_rng(0)
    opinion = prejudice = rng.uniform(-1, 1, USERS)
    side, stance, clicked = (
        rng.choice([-1, 1], USERS),
        np.empty((STEPS, USERS), np.int8),
        np.empty((STEPS, USERS), np.int8),
    )
    for step in range(STEPS):
        stance[step] = np.where(rng.random(USERS) < 0.2, -side, side)
        clicked[step] = rng.random(USERS) < BASE_RATE * (1 + opinion * stance[step])
        opinion = ALPHA * prejudice + (1 - ALPHA - GAMMA) * opinion + GAMMA * stance[step]
        side = np.where(clicked[step], stance[step], side)
    order = rng.permutation(USERS * STEPS)
    columns = {
        "user": order % USERS,
        "step": order // USERS,
        "stance": stance.flat[order],
        "clicked": clicked.flat[order],
    }
    csv.write_csv(pa.table(columns), path)
