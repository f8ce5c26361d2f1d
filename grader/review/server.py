"""Serves the pages on loopback, to the browser that it opened and to no other site.

A link with a secret gives the browser a cookie, without which every request is refused. The link
that opens the browser works once, since other users can read a process's arguments. A cookie goes
with any request to the host, so the browser's word on where a request came from is checked too.
"""

import logging
import secrets
import socket
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
from flask import Flask, Response, abort, redirect, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server
from werkzeug.wrappers import Response as BareResponse

from fairdraw.errors import InputError
from fairdraw.lms.tables import MOST_BYTES
from fairdraw.review import returning, views
from fairdraw.review.actions import AnyAction, Conflict, Edit, Refused
from fairdraw.review.layout import Site, failure_page, json_reply, site
from fairdraw.review.refreshing import Refresher
from fairdraw.review.report import Busy, Report
from fairdraw.review.work import WorkReader
from fairdraw.submissions.program import Unreadable

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline';"
        " img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none';"
        " frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Lets in only the browser that has opened a link with the secret, from our own pages."""

    def __init__(self, port: int) -> None:
        self._cookie = f"fairdraw-{port}"
        self._secret = secrets.token_urlsafe(24)
        self._ticket: str | None = secrets.token_urlsafe(24)
        #: For the terminal, and for the browser that is opened.
        self.link = f"http://{_HOST}:{port}/enter/{self._secret}"
        self.single_use_link = f"http://{_HOST}:{port}/enter/{self._ticket}"

    def enter(self, secret: str) -> BareResponse:
        if _is(secret, self._ticket):
            self._ticket = None
        elif not _is(secret, self._secret) and not self._has_cookie():
            abort(403)
        reply = redirect("/")
        reply.set_cookie(self._cookie, self._secret, httponly=True, samesite="Lax")
        return reply

    def check(self) -> None:
        # Another name is another site's, which has been pointed at this machine.
        if request.host.rpartition(":")[0] not in (_HOST, "localhost"):
            abort(403)
        if request.endpoint == "enter":
            return
        if not self._has_cookie():
            abort(403)
        is_own = request.origin == f"http://{request.host}"
        if not is_own and (request.origin or request.method != "GET"):
            abort(403)
        # A link from elsewhere may lead to the first page, as it does after the link with a secret.
        is_arriving = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        source = request.headers.get("Sec-Fetch-Site", "none")
        if source not in ("same-origin", "none") and not is_arriving:
            abort(403)

    def _has_cookie(self) -> bool:
        return _is(request.cookies.get(self._cookie, ""), self._secret)


@contextmanager
def serving(
    out: Path, port: int | None = None, options: Sequence[str] = ()
) -> Iterator[tuple[BaseWSGIServer, Gate, Refresher]]:
    """A server that is ready to run. On the way out, the reports are brought up to date."""
    report = Report(out)
    reader = WorkReader()
    with report.reading() as sheets, suppress(InputError):  # Marking needs no assignment file.
        reader.course(sheets.run)
    with suppress(Busy), report.without_a_run(), report.editing():
        for draft in report.out.glob(".*.draft"):  # A process that was killed has left it.
            draft.unlink()
    own = Site(report, reader, Refresher(report, options))
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with _listening(report.out, port) as listener:
        gate = Gate(listener.getsockname()[1])
        server = make_server(_HOST, 0, application(own, gate), threaded=True, fd=listener.fileno())
    own.refresher.start()
    try:
        yield server, gate, own.refresher
    finally:
        server.server_close()
        own.reader.pdf.close()
        own.refresher.stop()


def application(own: Site, gate: Gate) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2 * MOST_BYTES
    app.extensions["fairdraw"] = own
    app.before_request(gate.check)
    app.after_request(_with_headers)
    app.add_url_rule("/enter/<secret>", "enter", gate.enter)
    app.add_url_rule("/save", "save", _save, methods=["POST"])
    app.register_blueprint(views.pages)
    app.register_blueprint(returning.pages)
    for kind in HTTPException, Refused, InputError, OSError, Unreadable:
        app.register_error_handler(kind, _failure)
    return app


def _listening(out: Path, port: int | None) -> socket.socket:
    """A socket that listens on loopback.

    A folder has its own port, so that open tabs find the server when it is started again.
    """
    try:
        return socket.create_server((_HOST, port or 20_000 + zlib.crc32(bytes(out)) % 10_000))
    except OSError as error:
        if port:
            raise InputError(f"port {port} cannot be used: {error.strerror}.") from None
        return socket.create_server((_HOST, 0))


def _save() -> Response:
    try:
        action = msgspec.json.decode(request.get_data(), type=AnyAction)
    except msgspec.DecodeError as error:
        raise Refused(f"The page sent something that cannot be read ({error}).") from None
    report = site().report
    with ExitStack() as stack:
        if action.changes_verdicts():
            stack.enter_context(report.without_a_run())
        sheets = stack.enter_context(report.editing())
        done = action.perform(sheets)
        now = sheets.value(action.field) if isinstance(action, Edit) else None
    return json_reply({"undo": done.undo, "summary": done.summary, "now": now})


def _failure(error: Exception) -> Response:
    """A page that gets 503 keeps what it tried to save, and tries again."""
    status, message = 503, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
        if status == 403:
            message = "Open the link that `fairdraw review` printed in the terminal."
        elif status == 404:
            message = "There is no such page. The class may have been graded again since."
    elif isinstance(error, Refused | Unreadable):
        status = 409 if isinstance(error, Conflict) else 422
    elif isinstance(error, OSError):
        message = f"{error.filename or site().report.out}: {error.strerror}."
    if request.headers.get("Sec-Fetch-Dest") == "document":
        return Response(failure_page(message, will_pass=status == 503), status)
    return json_reply({"message": message, "is_busy": isinstance(error, Busy)}, status)


def _with_headers(reply: Response) -> Response:
    for name, value in _HEADERS.items():
        reply.headers.setdefault(name, value)
    return reply


def _is(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())
