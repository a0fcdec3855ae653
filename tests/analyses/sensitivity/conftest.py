import pytest

import recloop

PARTS = '''
from typing import Annotated

import numpy as np

import recloop


class AlwaysPlus(recloop.Scorer):
    def scores(self, view, users):
        return np.tile(view.stance, (view.users, 1))[users]


class Planted(recloop.Response):
    """Against random, always showing + gains (0.6 - lever) / 2 in clicks, whatever `idle` is."""

    lever: Annotated[float, recloop.Plausible(0, 1, why="It flips the result at 0.6.")] = 0.2
    idle: Annotated[float, recloop.Plausible(0, 1, why="Nothing reads it. <b>")] = 0.5
    breaks_above: float = 1.0

    def click_chance(self, shown):
        if self.idle > self.breaks_above:
            raise RuntimeError("too idle")
        return 0.5 + 0.5 * (0.6 - self.lever) * shown.stance


class Scaled(recloop.Response):
    """Always showing + earns half as many clicks again as random, at any rate."""

    rate: float = 0.5

    def click_chance(self, shown):
        return self.rate * (1 + 0.5 * shown.stance)


class Late(recloop.Metric):
    """The mean stance shown, which is undefined in runs of over two steps."""

    def measure(self, now):
        return now.shown.stance.mean() if 0 < now.step <= 2 else float("nan")


class Crossed(recloop.Response):
    """Neither `first` nor `second` has any effect on average; their product decides all."""

    first: Annotated[float, recloop.Plausible(-1, 1, why="Either sign.")] = 0.5
    second: Annotated[float, recloop.Plausible(-1, 1, why="Either sign.")] = 0.5
    idle: Annotated[float, recloop.Plausible(0, 1, why="Nothing reads it.")] = 0.5

    def click_chance(self, shown):
        return 0.5 + 0.5 * self.first * self.second * shown.stance
'''


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    path = tmp_path_factory.mktemp("parts") / "planted.py"
    path.write_text(PARTS)
    return path


@pytest.fixture(scope="session")
def planted(parts):
    """A scenario in which only the assumptions of its own response are varied."""
    return {
        "steps": 2,
        "users": {"count": 5000},
        "response": f"{parts}:Planted",
        "record": {"metrics": ["ctr"]},
        "arms": {"random": {"recommender": "random"}, "plus": {"recommender": f"{parts}:AlwaysPlus"}},
        "sensitivity": {"steps": "fixed", "users": "fixed", "opinion": "fixed", "response.position_bias": "fixed"},
    }


@pytest.fixture(scope="session")
def tested():
    """`recloop.sensitivity` in this process, by default without a report."""

    def run(scenario, out=None, report=False, jobs=1, **options):
        return recloop.sensitivity(scenario, out, jobs=jobs, report=report, quiet=True, **options)

    return run


@pytest.fixture(scope="session")
def planted_study(planted, tested, tmp_path_factory):
    return tested(planted, tmp_path_factory.mktemp("planted") / "out", worlds=64, report=True)
