import base64
import gc
import io
import json
import threading
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import recloop
from recloop.explorer.server.app import listen, make_server
from recloop.explorer.server.protocol import Request, answer
from recloop.explorer.settings.scenario_list import Library
from recloop.explorer.tab import Tab

TOKEN = "let-me-in"
PATIENCE = 120_000  # milliseconds: a first step may have to compile
OWN_PARTS = '''
import time
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from recloop.agents.opinion_rules import OpinionRule
from recloop.metrics.base import Metric
from recloop.recommenders.base import Recommender


class Slanted(Recommender):
    """Shows <i>one</i> side more."""

    slant: float = Field(0.7, ge=0, le=1, description="The chance of the + side.")
    mood: Literal["calm", "broken"] = Field("calm", description="Whether it works.")
    gate: str = Field("", description="While this file exists, a slate is not ready.")

    def recommend(self, view):
        while self.gate and Path(self.gate).exists():
            time.sleep(0.01)
        if self.mood == "broken":
            raise ZeroDivisionError("out of order")
        return (view.uniform("slant") >= self.slant).astype(np.int32)

    def beliefs(self, view, user):
        return {"<u>hunch</u>": "<s>none</s>"}


class Tiring(OpinionRule):
    """The news pulls less each time it is asked about, and opinions decay."""

    _asked: int = 0

    def media(self, influence):
        self._asked += 1
        return super().media(influence) / self._asked

    def update(self, influence):
        return 0.9 * super().update(influence)


class Widest(Metric):
    """The <b>largest</b> opinion."""

    title: ClassVar[str] = "<a href='x'>Widest</a>"

    def measure(self, now):
        return now.users.opinion.max()
'''


def unpacked(value):
    return np.frombuffer(base64.b64decode(value["bytes"]), value["dtype"]) if "dtype" in value else value


class Client:
    """A tab, spoken to as the page does, but without a socket."""

    def __init__(self, scenario, overrides):
        self.tab = Tab(Library(scenario, overrides))
        self.do("open")

    def ask(self, do, **fields):
        reply = json.loads(answer(self.tab, Request(id=1, do=do, **fields)), object_hook=unpacked)
        self.setup = reply.get("setup") or self.setup
        self.view = reply["view"]
        for start, now in zip(self.setup["arms"], self.view["arms"], strict=True):
            now["dots"] = start["dots"] | now["dots"]
        return reply

    def do(self, do, **fields):
        reply = self.ask(do, **fields)
        assert "error" not in reply
        return reply

    def run_to(self, step):
        while self.view["latest"] < step:
            self.do("advance", steps=min(step - self.view["latest"], 1000))

    def person(self, user, step=None):
        """In each arm, once any replay has caught up."""
        self.do("look", user=user, step=step)
        while any(arm["person"] and arm["person"]["recalling"] for arm in self.view["arms"]):
            self.do("recall", user=user, step=step)
        return [arm["person"] for arm in self.view["arms"]]

    def controls(self, arm=0):
        return {control["key"]: control for control in self.setup["arms"][arm]["controls"]}


@pytest.fixture(autouse=True)
def quick_collections():
    """Each new run starts with a collection of garbage, which need not search all that earlier tests have left."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def client():
    return lambda scenario, **overrides: Client(str(scenario), overrides)


@pytest.fixture
def export_repeats(tmp_path):
    """Checks that a run of the exported scenario gives the exported metrics."""

    def check(page, with_gaps=False):
        (tmp_path / "again.toml").write_text(page.do("scenario")["result"], encoding="utf-8")
        shown = pd.read_csv(io.BytesIO(page.do("metrics")["result"].encode()), engine="pyarrow")
        results = recloop.run(tmp_path / "again.toml", jobs=1, report=False, quiet=True)
        again = results.metrics
        assert list(shown.arm.str.removeprefix("'")) == list(again.arm)
        again = again[shown.columns].where(shown.notna() | (not with_gaps))
        np.testing.assert_array_equal(shown.iloc[:, 1:], again.iloc[:, 1:])
        return results

    return check


@pytest.fixture
def own_scenario(tmp_path):
    """A world with the user's own parts, and with markup in every id and label."""
    (tmp_path / "parts.py").write_text(OWN_PARTS, encoding="utf-8")
    people = [f"<img src=x{n}>,{n / 10 - 0.5},<b>g{n % 2}</b>" for n in range(11)]
    (tmp_path / "people.csv").write_text("\n".join(["id,leaning,team", *people]))
    (tmp_path / "own.toml").write_text(f"""
        title = "<script>alert(1)</script>"
        users.prejudice = {{ path = "people.csv", column = "leaning" }}
        users.group = {{ path = "people.csv", column = "team" }}
        opinion.kind = "parts.py:Tiring"
        metrics.widest = "parts.py:Widest"
        arms."=<em>mine</em>".recommender = {{ kind = "parts.py:Slanted", gate = '{tmp_path / "gate"}' }}
        arms.greedy = {{}}
    """)
    return tmp_path / "own.toml"


@pytest.fixture(scope="session")
def one_port():
    """At an address that it has seen before, the browser need not fetch and compile Plotly again."""
    with listen(0) as listener:
        yield listener


@pytest.fixture(scope="module")
def one_page(chromium):
    """A new page takes a new process, which costs more than most tests."""
    with chromium.new_page() as page:
        expect.set_options(timeout=PATIENCE)
        page.set_default_timeout(PATIENCE)
        yield page


@pytest.fixture
def serving(one_port):
    """Starts a real server on a free port. It has an `address`, a `token`, the URL of its `page`, and `stop()`."""

    def start(scenario=None, **overrides):
        listener = cleanup.enter_context(one_port.dup())
        server = make_server(Library(scenario and str(scenario), overrides), TOKEN)
        server.address = "{}:{}".format(*listener.getsockname())
        server.token, server.page = TOKEN, f"http://{server.address}/?token={TOKEN}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        server.stop = cleanup.callback(stop)
        return server

    with ExitStack() as cleanup:
        yield start


@pytest.fixture
def visit(one_page):
    """Opens a server's page, at its own address or another. Any console error, or request elsewhere, fails the test."""
    page = one_page
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: message.type == "error" and trouble.append(message.text),
    }

    def open_page(server, address=None):
        address = address or server.address

        def note(request):
            if not request.url.startswith((f"http://{address}/", f"ws://{address}/")):
                trouble.append(request.url)

        listeners.update(request=note, websocket=note)
        for event, listener in listeners.items():
            page.on(event, listener)
            cleanup.callback(page.remove_listener, event, listener)
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(server.page.replace(server.address, address))
        expect(page.locator("#clock")).to_contain_text("Step")
        return page

    with ExitStack() as cleanup:
        yield open_page
    page.goto("about:blank")  # an open page would go on drawing
    assert not trouble
