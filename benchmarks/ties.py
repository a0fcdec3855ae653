"""Friedkin–Johnsen updates on real graphs, against NDlib. Ours is a whole step, with its news and metrics."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np

import recloop
from benchmarks.measure import Row, agree, seconds, side_by_side, speed_up

GRAPHS = {"Facebook": ("facebook_combined.txt", 200), "Brightkite": ("out.loc-brightkite_edges", 500)}
STUBBORNNESS = 0.1  # NDlib's default


def rows(data: Path) -> Iterator[Row]:
    from ndlib.models.ModelConfig import Configuration
    from ndlib.models.opinions import FJModel

    for name, (file, target) in GRAPHS.items():
        model = recloop.LoopModel(
            steps=100_000,
            network={"path": data / "graphs" / file},
            users={"prejudice": {"kind": "uniform", "low": 0}},
            opinion={"alpha": STUBBORNNESS, "gamma": 0, "social_weight": 1},
        )
        peer = FJModel(nx.from_scipy_sparse_array(model.ties.matrix))
        peer.set_initial_status(Configuration())
        peer.status = dict(enumerate(model.users.prejudice.tolist()))
        peer.initial_status = peer.status.copy()
        update = partial(peer.iteration, node_status=False)
        update()  # its first iteration only reports the start
        seconds(update, 3), seconds(model.step, 3)
        gap = np.abs(model.users.opinion - [peer.status[user] for user in range(len(model.users))]).max()
        agree("the largest gap", gap, 0, 1e-12)
        ours, theirs = side_by_side(partial(seconds, model.step, 300), partial(seconds, update))
        yield speed_up(
            f"Ties, {name}, a step", "NDlib's Friedkin–Johnsen", ours, theirs, target, "opinions within 1e-12"
        )
