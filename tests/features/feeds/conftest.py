import pytest

import recloop


@pytest.fixture
def feed():
    """A small world of posts, after some steps."""

    def build(steps=6, catalogue=(), **settings):
        world = {
            "seed": 0,
            "steps": max(steps, 1),
            "users.count": 60,
            "network": {"kind": "random", "degree": 6, "directed": True},
            "catalogue": {"kind": "posts", "reshare": 0.4, **dict(catalogue)},
        }
        model = recloop.LoopModel(world, **settings)
        for _ in range(steps):
            model.step()
        return model

    return build
