"""Sets TCP_NODELAY on debugpy's sockets. Without it, each of its answers waits 40 ms for a delayed ACK on Linux."""

import socket
from typing import Any

_init = socket.socket.__init__


def _init_without_delay(self: socket.socket, *arguments: Any, **options: Any) -> None:
    _init(self, *arguments, **options)
    if self.family in (socket.AF_INET, socket.AF_INET6) and self.type == socket.SOCK_STREAM:
        self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


socket.socket.__init__ = _init_without_delay  # type: ignore[method-assign]
