"""Serve an app on loopback."""

from __future__ import annotations

import os
import socket

import uvicorn
from fastapi import FastAPI

from ...verifier.outcomes import Code, VerificationError

_GRACE_SECONDS = 2  # for answers under way at Ctrl-C


def listen(port: int) -> socket.socket:
    """Connections wait from here on, so the address can be opened at once."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise VerificationError(
            Code.USAGE, f"port {port} cannot be used: {cause}. Choose another --port, or leave it out."
        ) from None


def address_of(listener: socket.socket, token: str) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"


def server_of(app: FastAPI) -> uvicorn.Server:
    """It keeps no access log, which would hold the token."""
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="critical",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)
