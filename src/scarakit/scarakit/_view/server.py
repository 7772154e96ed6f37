"""A viser server that is quiet, stays on this machine, and never hangs on a bad address."""

from __future__ import annotations

import contextlib
import io
import ipaddress
import socket

import viser

from scarakit._errors import InputError

_PORTS_TRIED = 50  # from the one that was asked for; after these, the system chooses any


class Server(viser.ViserServer):
    """Listens on `port`, or on the next free one; 0 takes any. `notes` are for the user."""

    def __init__(self, host: str, port: int):
        host, free = _free_address(host, port)
        with contextlib.redirect_stdout(io.StringIO()):
            super().__init__(host, free, verbose=False)
        self.gui.configure_theme(
            show_logo=False, show_share_button=False, brand_color=(26, 89, 166)
        )
        address, bound = ipaddress.ip_address(host), self.get_port()
        shown = f"[{host}]" if address.version == 6 else host
        self.url = f"http://{'localhost' if address.is_unspecified else shown}:{bound}"
        self.notes = [f"port {port} is not free; using {bound}"] if port not in (0, bound) else []
        if not address.is_loopback:
            self.notes.append(f"the view has no password, and is open to all who can reach {host}")

    def request_share_url(self, verbose: bool = True) -> None:
        """Ignore a request for a public tunnel, which a client can send without the button."""

    def stop(self) -> None:
        """Stop the server, without the message that viser prints."""
        with contextlib.redirect_stdout(io.StringIO()):
            super().stop()


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Return the host's numeric address and a free port, or raise InputError.

    viser takes every failure to listen for a busy port, and in the end waits for ever.
    """
    if not 0 <= port <= 65535:
        raise InputError(f"the port must be from 0 to 65535, got {port}")
    if not host.strip():
        raise InputError("the host is empty; 127.0.0.1 is this machine alone")
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        numeric = str(address[0])
        socket.create_server((numeric, 0), family=family).close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on the host {host[:80]!r}: {error}") from error
    for candidate in range(port, min(port + _PORTS_TRIED, 65536)):
        with (
            contextlib.suppress(OSError),
            socket.create_server((numeric, candidate), family=family),
        ):
            return numeric, candidate
    return numeric, 0
