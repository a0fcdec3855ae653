from pathlib import Path

import pytest
from hypothesis import settings

from recloop import LoopModel
from recloop.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data sets, which their terms keep out of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published data sets are not beside the checkout")
    return folder


@pytest.fixture
def finished():
    """Runs a scenario, given as one or more tables, to its end and returns the model."""

    def run(*tables, **overrides):
        model = LoopModel({key: value for table in tables for key, value in table.items()}, **overrides)
        model.run_model()
        return model

    return run


@pytest.fixture
def small_world():
    """A joined world with ties that runs in milliseconds."""
    return {
        "steps": 6,
        "slate_size": 3,
        "users": {"count": 60},
        "catalogue": {"kind": "synthetic", "items": 90, "warm_up": 25},
        "network": {"kind": "random", "degree": 4},
        "recommender": {"kind": "pear_mf", "epochs": 5, "learning_rate": 0.01},
    }


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
