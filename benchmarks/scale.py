"""The largest worlds, each in a process of its own, and how a step's time grows with size."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

import recloop
from benchmarks import checked_world
from benchmarks.measure import Row, duration, process, seconds, side_by_side

LEARNING = {"kind": "pear_mf", "learning_rate": 0.005, "epochs": 30}


def rows(data: Path | None) -> Iterator[Row]:
    yield from checked_world.rows(data)
    with TemporaryDirectory() as scratch:
        ratings = {"path": str(checked_world.many_ratings(Path(scratch, "ratings.csv")))}
        worlds = {
            "10,000,000 users, 100 steps": (2, {"steps": 100, "users": {"count": 10**7}}),
            "1,000,000 users, 10,000,000 ties, 100 steps": (
                2,
                {"steps": 100, "users": {"count": 10**6}, "network": {"kind": "random", "degree": 20}},
            ),
            "A PEAR-MF round: 100,000 users, 20,000 items, 5,000,000 ratings": (
                4,
                {"steps": 1, "catalogue": ratings, "recommender": "pear_mf"},
            ),
        }
        for work, (limit, scenario) in worlds.items():
            file = Path(scratch, "world.toml")
            file.write_text(tomli_w.dumps(scenario))
            time, memory = process("-m", "recloop", "run", file, "--out", Path(scratch, "out"), "--overwrite")
            yield Row(
                work, "", f"{memory:.2f} GB", f"≤ {limit} GB", memory <= limit, f"{duration(time)}, report written"
            )

    def rated(warm_up: int) -> dict:
        catalogue = {"kind": "synthetic", "items": 3000, "warm_up": warm_up}
        return {"users": {"count": 10_000}, "slate_size": 1, "catalogue": catalogue, "recommender": LEARNING}

    def tied(degree: int) -> dict:
        return {"users": {"count": 100_000}, "network": {"kind": "random", "degree": degree}}

    for work, sizes, calls in (
        ("0.5 to 5 million ties", [tied(10), tied(100)], 20),
        ("0.2 to 2 million ratings, PEAR-MF", [rated(100), rated(1000)], 1),
    ):
        models = [recloop.LoopModel(size, seed=0, steps=10_000) for size in sizes]
        small, large = side_by_side(*(partial(seconds, model.step, calls) for model in models))
        details = f"{duration(small)} to {duration(large)}"
        yield Row(
            f"A step's time from {work}", "", f"{large / small:.1f}×", "≤ about 12×", large < 12.5 * small, details
        )
