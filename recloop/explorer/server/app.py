"""Serves the page, and one WebSocket for each of its tabs, to the person who started it."""

import mimetypes
import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from recloop.core.errors import InputError
from recloop.explorer.server.access_control import LOOPBACK, OwnerOnly
from recloop.explorer.server.connections import Channels
from recloop.explorer.settings.scenario_list import Library
from recloop.explorer.tab import Tab

_LONGEST_MESSAGE = 4096


def make_app(library: Library, token: str) -> Starlette:
    # Windows may have .js on record as plain text, which browsers refuse to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    plotly = str(files("plotly") / "package_data" / "plotly.min.js")
    routes = [
        WebSocketRoute("/tab", Channels(library).serve),
        Route("/plotly.min.js", lambda request: FileResponse(plotly)),
        Mount("/", StaticFiles(directory=Path(__file__).parents[1] / "page", html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(OwnerOnly, token)])


def make_server(library: Library, token: str) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(library, token),
        log_level="warning",
        lifespan="off",
        proxy_headers=False,
        ws_max_size=_LONGEST_MESSAGE,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # a long fit that holds the GIL would miss the answer
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"port {port}: {cause}; choose another with --port, or any free one with --port 0") from error


def serve(scenario: str | None, overrides: dict[str, Any], *, port: int, open_browser: bool) -> None:
    """Run the explorer until Ctrl+C."""
    with listen(port) as listener, TemporaryDirectory(prefix="recloop-") as private_folder:
        library = Library(scenario, overrides)
        Tab(library).open(None)  # a world that cannot be built is refused here, on the terminal
        token = secrets.token_urlsafe(24)
        server = make_server(library, token)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        print(f"The explorer is at {address} (Ctrl+C stops it)", flush=True)
        if open_browser:
            _open_in_browser(address, Path(private_folder))
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _open_in_browser(address: str, private_folder: Path) -> None:
    """By way of a file, since every account can read the browser's command line, and would find the token there."""
    page = private_folder / "open.html"
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">', encoding="utf-8")
    # Some browsers' commands return only when they are closed.
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
