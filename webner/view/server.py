"""Listen for the page's requests."""

import logging
import socket
from typing import Any

from waitress.server import create_server

import webner
from webner.errors import InputError
from webner.view.app import MAX_BYTES, create_app


def listen(kb: "webner.KnowledgeBase", host: str, port: int) -> tuple[Any, str]:
    """A server that is ready to `run`, and its address."""
    kb.explain("Warm up.")  # a damaged file fails here, and the first request is as quick as the rest
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every request that has to wait
    server = create_server(create_app(kb, host), sockets=[listener], max_request_body_size=4 * MAX_BYTES)
    return server, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
