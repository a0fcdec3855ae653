"""The ways to the page: the browser that the command opens, and a forwarded port."""

import os
import select
import socket
import socketserver
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from recloop.explorer.server import app
from tests.explorer.conftest import PATIENCE


@contextmanager
def forwarded(address):
    """Relays another local port to `address`, as `ssh -L` does, and gives that port."""
    host, port = address.split(":")

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((host, port)) as server:
                other_end = {self.request: server, server: self.request}
                while True:
                    for end in select.select(list(other_end), [], [])[0]:
                        if not (data := end.recv(65536)):
                            return
                        other_end[end].sendall(data)

    with socketserver.ThreadingTCPServer((host, 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.1]).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


def test_the_page_works_through_a_forwarded_port(serving, visit):
    server = serving("bubble", **{"users.count": 5})
    with forwarded(server.address) as port:
        page = visit(server, f"localhost:{port}")  # which fails if the page asks for anything at another address
        page.click("#step")
        expect(page.locator("#clock")).to_have_text("Step 1")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell script")
def test_the_command_opens_a_browser_that_arrives_at_the_page(one_page, tmp_path, monkeypatch):
    os.mkfifo(told := tmp_path / "told")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{told}"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setattr("webbrowser._tryorder", None)  # so that it reads BROWSER anew
    monkeypatch.setattr("webbrowser._browsers", {})
    servers = []
    make_server = app.make_server
    monkeypatch.setattr(app, "make_server", lambda *given: servers.append(make_server(*given)) or servers[0])
    command = threading.Thread(
        target=app.serve, args=["bubble", {"users.count": 5}], kwargs={"port": 0, "open_browser": True}
    )
    listening = os.open(told, os.O_RDWR)
    command.start()
    try:
        assert select.select([listening], [], [], PATIENCE / 1000)[0]
        one_page.goto(os.read(listening, 4096).decode().strip(), wait_until="commit")
        expect(one_page.locator("#clock")).to_have_text("Step 0")
        one_page.goto("about:blank")
    finally:
        os.close(listening)
        for server in servers:
            server.should_exit = True
        command.join()
