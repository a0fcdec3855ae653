"""The connections to the tabs. A tab's run outlives its connection, so that a reload finds it again."""

import asyncio
import gc
from contextlib import suppress

from anyio import to_thread
from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from recloop.explorer.server.protocol import Request, answer
from recloop.explorer.settings.scenario_list import Library
from recloop.explorer.settings.size_limits import MOST_TABS
from recloop.explorer.tab import Tab

SECONDS_KEPT = 3600
"""How long the run of a closed tab waits for it, unless another tab needs the room."""

_ELSEWHERE = 1000
_UNREADABLE = 1008
_FAILED = 1011
_TRY_LATER = 1013


class Channels:
    """Tabs are known by a name that each makes up for itself."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._tabs: dict[str, Tab] = {}
        self._sockets: dict[str, WebSocket] = {}
        self._closed: dict[str, asyncio.TimerHandle] = {}
        """The tabs without a socket, oldest first, each with the timer that will drop its run."""

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        name = socket.query_params.get("tab") or f"unnamed {id(socket)}"
        if name not in self._tabs and not self._make_room():
            await socket.close(_TRY_LATER, f"{MOST_TABS} tabs are open already. Close one, then reload this page.")
            return
        if name in self._closed:
            self._closed.pop(name).cancel()
        tab = self._tabs.setdefault(name, Tab(self._library))
        former, self._sockets[name] = self._sockets.get(name), socket
        try:
            if former:
                with suppress(WebSocketDisconnect, RuntimeError):  # it may be closing already
                    await former.close(_ELSEWHERE, "This run is now open in another tab. Reload to bring it back here.")
            await _converse(socket, tab)
        finally:
            if self._sockets.get(name) is socket:
                del self._sockets[name]
                self._closed[name] = asyncio.get_running_loop().call_later(SECONDS_KEPT, self._drop, name)

    def _make_room(self) -> bool:
        if len(self._tabs) >= MOST_TABS and self._closed:
            self._drop(next(iter(self._closed)))
        return len(self._tabs) < MOST_TABS

    def _drop(self, name: str) -> None:
        self._closed.pop(name).cancel()
        del self._tabs[name]
        gc.collect()  # a model is a reference cycle, so only the collector can free it


async def _converse(socket: WebSocket, tab: Tab) -> None:
    """Commands run in turn on a thread, while looks are answered at once."""
    commands = asyncio.Queue[Request](maxsize=16)

    async def opened() -> None:
        while request := await commands.get():
            try:
                reply = await to_thread.run_sync(answer, tab, request, abandon_on_cancel=True)
            except Exception:  # or the page would wait for ever
                await socket.close(_FAILED, "The server failed; its terminal says why.")
                raise
            await socket.send_text(reply)

    worker = asyncio.create_task(opened())
    gone = WebSocketDisconnect, RuntimeError  # the second: the socket was closed from this side
    try:
        async for text in socket.iter_text():
            request = Request.model_validate_json(text)
            if request.do == "look":
                await socket.send_text(answer(tab, request))
            else:
                await commands.put(request)
    except (ValidationError, KeyError):  # KeyError: a message that is not text
        await socket.close(_UNREADABLE, "The server could not read a request. Reload this page.")
    except gone:
        pass
    finally:
        worker.cancel()
        with suppress(asyncio.CancelledError, *gone):
            await worker
