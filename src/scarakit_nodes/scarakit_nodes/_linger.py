"""Runs a command so that it outlives Ctrl-C by a moment: `python -m scarakit_nodes._linger CMD`.

A launch ends all of its processes at once. The hardware must stay until the arm has braked.
"""

from __future__ import annotations

import signal
import subprocess
import sys
import threading

from scarakit_nodes._stack import die_with_parent

_LINGER = 2.0  # s; launch kills what is left after 5


def main(command: list[str]) -> int:
    """Run the command, and return its exit status, or 0 if it was asked to end."""
    child = subprocess.Popen(command, start_new_session=True, preexec_fn=die_with_parent)
    timer = threading.Timer(_LINGER, child.send_signal, [signal.SIGINT])
    timer.daemon = True

    def end_later(*_: object) -> None:
        if timer.ident is None:
            timer.start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, end_later)
    status = child.wait()
    return status if timer.ident is None else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
