"""Lets in only the person who started the server. Loopback alone does not: every account and web site can reach it."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = "127.0.0.1"

# Any port, since an SSH tunnel may arrive from another one.
_OWN_HOST = re.compile(rf"({re.escape(LOOPBACK)}|localhost)(:\d+)?")
# The page's own parts are the same for everyone. Guarding them would take a cookie, which every other port is sent too.
_PUBLIC = (".js", ".css", ".svg")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class OwnerOnly:
    """Refuses a foreign Host (DNS rebinding), a foreign Origin (another site's script), and a wrong token."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "")
        if not _OWN_HOST.fullmatch(host) or request.headers.get("origin") not in (None, f"http://{host}"):
            return f"The explorer answers only its own page, at {LOOPBACK}."
        if request.scope["type"] == "http" and request.scope["path"].endswith(_PUBLIC):
            return None
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self.token.encode()):
            return "Open the whole address that `recloop serve` printed. Its token is new each time the server starts."
        return None
