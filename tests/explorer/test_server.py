"""Who may talk to the server, and what each tab costs it."""

import gc
import http.client
import json
import os
import queue
import socket
import subprocess
import sys
import time
import weakref
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode, urlparse
from urllib.request import url2pathname

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from recloop.core.errors import InputError
from recloop.explorer.recording.watched_model import WatchedModel
from recloop.explorer.server.app import listen, serve
from recloop.explorer.settings.size_limits import MOST_TABS


def get(server, path=None, **headers):
    with closing(http.client.HTTPConnection(server.address)) as connection:
        connection.request("GET", path or f"/?token={server.token}", headers=headers)
        return connection.getresponse().status


def tab_of(server, host=None, name="", token=None, **options):
    """Always connects to `server`; `host` is only what the request claims."""
    address, port = server.address.split(":")
    query = urlencode({"token": server.token if token is None else token, "tab": name})
    return connect(
        f"ws://{host or server.address}/tab?{query}", sock=socket.create_connection((address, port)), **options
    )


def ask(tab, do, **fields):
    tab.send(json.dumps({"id": 1, "do": do, **fields}))
    return json.loads(tab.recv(timeout=120))


def test_it_listens_on_loopback_and_answers_only_its_own_page(serving):
    server = serving()
    assert server.address.startswith("127.0.0.1:")
    assert get(server) == get(server, "/plotly.min.js") == get(server, Host="localhost:9000") == 200
    assert {get(server, f"/{up}/server.py?token={server.token}") for up in ("..", "%2e%2e")} == {404}
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80"):
        assert get(server, Host=host) == 403
        with pytest.raises(InvalidStatus, match="403"):
            tab_of(server, host, origin=f"http://{host}")
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert get(server, Origin=origin) == 403
        with pytest.raises(InvalidStatus, match="403"):
            tab_of(server, origin=origin)
    with tab_of(server, origin=f"http://{server.address}") as tab:
        assert ask(tab, "open")["view"]["step"] == 0


def test_the_page_and_the_socket_need_the_token(serving):
    server = serving()
    assert get(server, "/") == get(server, "/index.html") == 403
    for token in ("", server.token[:-1], server.token + "x", "é"):
        assert get(server, "/?" + urlencode({"token": token})) == 403
        with pytest.raises(InvalidStatus, match="403"):
            tab_of(server, token=token)


def test_each_start_prints_a_new_token_and_keeps_it_off_the_browsers_command_line(monkeypatch, capsys):
    opened, addresses = queue.Queue(), []

    def run(server, sockets):
        addresses.append(next(word for word in capsys.readouterr().out.split() if "?token=" in word))
        command_line = opened.get()
        page = Path(url2pathname(urlparse(command_line).path))
        assert addresses[-1].partition("=")[2] not in command_line and addresses[-1] in page.read_text()
        assert os.name == "nt" or page.parent.stat().st_mode & 0o077 == 0

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("uvicorn.Server.run", run)
    for _ in range(2):
        serve("bubble", {"users.count": 5}, port=0, open_browser=True)
    assert len({address.partition("=")[2] for address in addresses}) == 2


def test_a_tab_that_connects_again_finds_its_run_even_if_its_last_socket_never_closed(serving):
    server = serving("bubble", **{"users.count": 5})
    with tab_of(server, name="mine") as first:
        ask(first, "resume"), ask(first, "advance")
        with tab_of(server, name="mine") as second:
            assert ask(second, "resume")["view"]["latest"] == 1
            with pytest.raises(ConnectionClosed, match="open in another tab"):
                first.recv()


def test_tabs_do_not_share_a_run_and_a_closed_tab_frees_its_own_in_time(serving, monkeypatch):
    monkeypatch.setattr("recloop.explorer.server.connections.SECONDS_KEPT", 0)
    server = serving("bubble", **{"users.count": 123})
    with tab_of(server) as staying:
        with tab_of(server) as leaving:
            ask(staying, "open"), ask(leaving, "open")
            ask(leaving, "advance")
            ask(leaving, "set", key="recommender.epsilon", value=0.4)
            assert ask(staying, "look")["view"]["latest"] == 0
            models = {
                found.config.recommender.epsilon: weakref.ref(found)
                for found in gc.get_objects()
                if type(found) is WatchedModel and found.config.users.count == 123
            }
        for _ in range(600):
            if models[0.4]() is None:
                break
            time.sleep(0.05)
        assert models[0.4]() is None
        assert models[0.05]() is not None


def test_one_tab_too_many_is_told_why(serving):
    server = serving()
    with ExitStack() as tabs:
        for _ in range(MOST_TABS):
            ask(tabs.enter_context(tab_of(server)), "look")
        with tab_of(server) as tab, pytest.raises(ConnectionClosed, match="tabs are open already"):
            tab.recv()
    with tab_of(server) as tab:  # in the place of a closed one
        assert "error" not in ask(tab, "resume")


@pytest.mark.parametrize("message", ["{", b"\0", '{"id": 1, "do": "advance", "steps": 1000000}', " " * 5000])
def test_an_unreadable_request_ends_only_its_own_tab(serving, message):
    server = serving()
    with tab_of(server) as good, tab_of(server) as bad:
        bad.send(message)
        with pytest.raises(ConnectionClosed, match=r"100[89]"):
            bad.recv()
        assert "error" not in ask(good, "open")


def test_a_reply_that_cannot_be_made_does_not_leave_the_page_waiting(serving, monkeypatch):
    monkeypatch.setattr("recloop.explorer.server.protocol.view_of", lambda *_: 1 / 0)
    with tab_of(serving()) as tab, pytest.raises(ConnectionClosed, match="The server failed"):
        ask(tab, "open")


def test_a_busy_port_or_a_bad_scenario_is_one_clear_line():
    with listen(0) as taken, pytest.raises(InputError, match=r"port \d+: .*in use; choose another with --port"):
        serve(None, {}, port=taken.getsockname()[1], open_browser=False)
    with pytest.raises(InputError, match=r"recommender\.epsilon"):
        serve("bubble", {"recommender.epsilon": 2}, port=0, open_browser=False)
    with pytest.raises(InputError, match="both signs of stance"):
        serve("bubble", {"catalogue": {"kind": "synthetic", "stance": 0}}, port=0, open_browser=False)


def test_a_headless_run_imports_none_of_it():
    code = (
        "import sys, recloop.cli, recloop; recloop.run('bubble', steps=1, quiet=True, report=False, jobs=1);"
        "print([name for name in ('recloop.explorer', 'starlette', 'uvicorn', 'plotly') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
