import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from recloop import LoopModel
from recloop.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# For the processes that run the tests. They fill every core, so a library's own threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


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
        model = LoopModel({"seed": 0} | {key: value for table in tables for key, value in table.items()}, **overrides)
        model.run_model()
        return model

    return run


@pytest.fixture
def small_world():
    """A joined world with ties that runs in milliseconds."""
    return {
        "seed": 0,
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


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            pytest.skip("browser tests need Chromium on PATH, or `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def readable_on_a_phone(chromium):
    """Checks a report at 390 px, with all its folds open: figures' text is legible, and no cell is off the screen."""

    def check(path):
        with chromium.new_page(viewport={"width": 390, "height": 844}) as page:
            page.goto(Path(path).as_uri())
            page.eval_on_selector_all("details", "all => all.forEach(fold => fold.open = true)")
            scales = page.eval_on_selector_all("img:visible", "all => all.map(i => i.clientWidth / i.naturalWidth)")
            ends = page.eval_on_selector_all("td:visible", "all => all.map(td => td.getBoundingClientRect().right)")
            assert page.locator("figure:has(img:visible)").count() == page.locator("figure").count()
            text_in_png = 9 / 72 * 150  # px: 9 points at 150 dots an inch
            assert min(scales) * text_in_png >= 10
            assert max(ends) <= 390
            assert page.evaluate("document.documentElement.scrollWidth") <= 390

    return check
