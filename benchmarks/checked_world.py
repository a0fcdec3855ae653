"""From a large file of ratings to a study whose people are fitted and checked, in a process of its own."""

import json
import resource
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import tomli_w
from pyarrow import csv

from benchmarks.measure import Row, duration, process

USERS = 100_000
ITEMS = 20_000
RATINGS_EACH = 50


def rows(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        study = {
            "catalogue": {"path": str(many_ratings(Path(scratch, "ratings.csv")))},
            "recommender": "random",
            "steps": 1,
            "replications": 2,
            "sweep": {"catalogue.choice_weight": [0.3, 0.6]},
            "record": {"metrics": ["ctr"]},
        }
        file = Path(scratch, "study.toml")
        file.write_text(tomli_w.dumps(study))
        before = _cpu_seconds_of_children()
        _, memory = process("-m", "recloop", "run", file, "--out", Path(scratch, "out"), "--jobs", 1)
        time = _cpu_seconds_of_children() - before
        manifest = json.loads(Path(scratch, "out", "manifest.json").read_text())
    rmse, auc = manifest["conditions"][-1]["held_out"]["measures"]
    yield Row(
        "5,000,000 ratings by 100,000 users: read, fitted, checked, and four runs of a step",
        "",
        f"{duration(time)} of CPU, {memory:.2f} GB",
        "≤ 120 s, 2 GB",
        time <= 120 and memory <= 2,
        f"RMSE {rmse['people']:.2f} against {rmse['baselines'][0]['value']:.2f}; AUC {auc['people']:.2f}",
    )


def many_ratings(path: Path) -> Path:
    """Each user rates a run of items from a start of uneven popularity, by low-rank tastes and quality, with times."""
    rng = np.random.default_rng(0)
    first = (ITEMS * rng.random((USERS, 1)) ** 2).astype(int)
    gaps = 1 + (399 * rng.random((USERS, RATINGS_EACH)) ** 3).astype(int)
    items = (first + gaps.cumsum(axis=1)) % ITEMS
    liking = np.einsum("uf,uif->ui", rng.normal(0, 0.3, (USERS, 4)), rng.standard_normal((ITEMS, 4))[items])
    stars = 3.5 + liking + rng.normal(0, 0.4, ITEMS)[items] + rng.normal(0, 0.8, items.shape)
    columns = {
        "user": np.repeat(np.arange(USERS), RATINGS_EACH),
        "item": items.ravel(),
        "rating": np.rint(stars).clip(1, 5).astype(int).ravel(),
        "time": rng.integers(10**9, 2 * 10**9, items.size),
    }
    csv.write_csv(pa.table(columns), path)
    return path


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
