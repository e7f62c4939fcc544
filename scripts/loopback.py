"""Web servers on this machine, for the demo, the tests and the crawl benchmark."""

import html
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from ssl import SSLContext
from typing import Any
from urllib.parse import parse_qsl, urlsplit

MEDIAWIKI = Path("/usr/share/mediawiki")
HAS_MEDIAWIKI = MEDIAWIKI.is_dir() and shutil.which("php") is not None


class Request(BaseHTTPRequestHandler):
    @property
    def route(self) -> str:
        return urlsplit(self.path).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.path).query))

    @property
    def origin(self) -> str:
        return f"http://{self.headers['Host']}"

    def reply(self, body: str | bytes | dict[str, Any] = "", status: int = 200, **headers: str) -> None:
        """Send HTML or, for a dict, JSON. In a header's name, `_` stands for `-`."""
        kind = "application/json" if isinstance(body, dict) else "text/html"
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content_Type": kind, "Content_Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve(answer: Callable[[Request], object], tls: SSLContext | None = None) -> Iterator[str]:
    """Pass each GET request to `answer`, and yield the server's address."""

    class Handler(Request):
        def do_GET(self) -> None:
            with suppress(ConnectionError):
                answer(self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mediawiki(pages: Iterable[dict[str, str]]) -> Iterator[str]:
    """Run Debian's MediaWiki with these `title` and `text` records, and yield the address of its API."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        settings, dump = Path(folder, "LocalSettings.php"), Path(folder, "pages.xml")
        environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}

        def maintain(script: str, *arguments: str) -> None:
            command = ["php", f"{MEDIAWIKI}/maintenance/{script}.php", *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)

        place = [f"--dbpath={folder}", f"--confpath={folder}", f"--server=http://127.0.0.1:{port}", "--scriptpath", ""]
        maintain("install", "--dbtype=sqlite", *place, "--pass=loopback-only-wiki", "TestWiki", "Admin")
        settings.write_text(f"{settings.read_text()}\n$wgCacheDirectory = '{folder}/cache';\n")
        root = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">'
        dump.write_text(f"{root}{''.join(map(_exported, pages))}</mediawiki>", encoding="utf-8")
        maintain("importDump", "--no-updates", str(dump))
        maintain("rebuildtextindex")
        command = ["php", "-S", f"127.0.0.1:{port}", "-t", str(MEDIAWIKI)]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}/api.php"
            finally:
                server.terminate()


def _exported(page: dict[str, str]) -> str:
    title = html.escape(re.sub(r"[#<>\[\]|{}:]", " ", page["title"]))  # not allowed in titles, or a namespace's mark
    text = html.escape(page["text"].replace("\n", "\n\n"))  # wikitext joins single lines
    return (
        f"<page><title>{title}</title><ns>0</ns><revision><timestamp>2020-01-01T00:00:00Z</timestamp>"
        f"<contributor><username>Import</username></contributor><text>{text}</text></revision></page>"
    )
