"""Listen on a port and serve a workspace until interrupted."""

import socket
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

import uvicorn
from fastapi import FastAPI

from cisgraph.errors import SettingsError
from cisgraph.service.app import create_app
from cisgraph.service.options import Options


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Queries are stopped first, or the server would wait for them."""
        await cast(FastAPI, self.config.app).state.pool.close()
        await super().shutdown(sockets)


def serve(workspace: str | Path, options: Options, announce: Callable[[str], None]) -> None:
    """`announce` is given the server's URL once connections are accepted."""
    with _listening(options) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        options = replace(options, port=listener.getsockname()[1])
        app = create_app(workspace, options)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", server_header=False, timeout_graceful_shutdown=2
        )
        host = f"[{options.host}]" if ":" in options.host else options.host
        announce(f"http://{host}:{options.port}")
        _Server(config).run([listener])


def _listening(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        return socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise SettingsError(
            f"Cannot listen on {options.host} port {options.port}: {error}. Choose another --port or --host."
        ) from None
