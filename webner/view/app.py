"""The routes. Only the page itself, or a program on this machine, can change anything."""

import ipaddress
import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

import webner
from webner.errors import InputError, WebnerError

MAX_BYTES = 5_000_000  # of a request
_MAX_ROWS = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _address(host: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host or "")
    return None


def _guard(names: set[str]) -> None:
    host = None
    with suppress(ValueError):
        host = urlsplit(f"//{request.host}").hostname
    if host not in names and not _address(host):  # another site's name, pointed at this machine
        abort(403, "This server does not answer to that host name. Use its IP address, or start it with --host NAME.")
    if request.headers.get("Origin", own := f"{request.scheme}://{request.host}") != own:
        abort(403, "Other sites cannot use this server. Open its own page, or call it from a program.")
    if request.path == "/api/corrections" and request.method not in ("GET", "HEAD"):
        if not ((peer := _address(request.remote_addr)) and peer.is_loopback):
            abort(403, "Corrections are taken only from the server's own machine. Reach it through an SSH tunnel.")
        if not request.is_json:  # a form on another site cannot send this type
            abort(415, "Send the correction as JSON, with Content-Type: application/json.")


def _field(name: str, kind: Any, what: str) -> Any:
    body = None
    with suppress(RecursionError):
        body = request.get_json(force=True, silent=True)
    if not isinstance(body, dict) or not isinstance(body.get(name, ...), kind):
        abort(400, f'Send a JSON object whose "{name}" is {what}.')
    return body[name]


def _rows(rows: list[Any]) -> Response:
    return jsonify([row._asdict() for row in rows])


def create_app(kb: "webner.KnowledgeBase", host: str = "localhost") -> Flask:
    """A WSGI application. Besides IP addresses, it answers to `host`, localhost and this machine's name."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    names = {"localhost", host.lower(), socket.gethostname().lower()}
    app.before_request(lambda: _guard(names))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        too_large = f"A request may hold at most {MAX_BYTES // 10**6} MB. Split the text, or use webner tag."
        return jsonify(error=too_large if error.code == 413 else error.description), error.code or 500

    @app.errorhandler(WebnerError)
    def fail(error: WebnerError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400 if isinstance(error, InputError) else 503

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/tag")
    def tag() -> Response:
        found = kb.tagger.tag(_field("text", str, "the text to tag"))
        return jsonify(
            entities=[{key: value for key, value in e._asdict().items() if value is not None} for e in found]
        )

    @app.post("/api/explain")
    def explain() -> Response:
        rows = kb.explain(_field("text", str, "a text"), at=_field("at", int, "an offset within a span"))
        return jsonify([row.as_dict() for row in rows])

    @app.get("/api/types")
    def types() -> Response:
        return jsonify(file=kb.path.name, types=kb.types)

    @app.get("/api/info")
    def info() -> Response:
        return jsonify(kb.info().as_dict())

    @app.get("/api/names")
    def known() -> Response:
        kind, search, offset = request.args.get("type"), request.args.get("search"), request.args.get("offset", 0, int)
        return _rows(
            kb.names(
                kind or None,
                search=search,
                limit=min(request.args.get("limit", _MAX_ROWS, int), _MAX_ROWS),
                offset=offset,
            )
        )

    @app.post("/api/questions")
    def questions() -> Response:
        return _rows(
            kb.questions(_field("text", str | None, "a text, or null for the training pages"), limit=_MAX_ROWS)
        )

    @app.get("/api/corrections")
    def corrections() -> Response:
        return _rows(kb.corrections())

    @app.post("/api/corrections")
    def correct() -> Response:
        name, kind = _field("name", str, "a name"), _field("type", str | None, "a type, or null to reject the name")
        return jsonify((kb.reject(name) if kind is None else kb.correct(name, kind))._asdict())

    @app.delete("/api/corrections")
    def undo() -> Response:
        return jsonify(kb.undo(_field("name", str, "a corrected name"))._asdict())

    return app
