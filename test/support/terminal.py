"""A command on a pseudo-terminal, with keys as a user presses them."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time


class Terminal:
    """`words` follow `python -m`."""

    def __init__(self, *words):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
        self.process = subprocess.Popen(
            [sys.executable, "-m", *map(str, words)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self._slave, self.text, self._seen = slave, "", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def press(self, keys):
        os.write(self._master, keys.encode())

    def interrupt_prompt(self):
        """Ctrl-C, twice if need be: `input` misses one between its prompt and its read."""
        self.press("\x03")
        again = time.monotonic() + 10
        self.wait(lambda: self.process.poll() is not None or time.monotonic() > again)
        if self.process.poll() is None:
            self.press("\x03")

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text[-2000:]
            self._read(0.01)

    def expect(self, words):
        """Wait for them in what comes after the last that were expected."""
        self.wait(lambda: words in self.text[self._seen :])
        self._seen = self.text.index(words, self._seen) + len(words)

    def finish(self):
        self.wait(lambda: self.process.poll() is not None)
        self._read(0)
        assert "Traceback" not in self.text, self.text
        return self.process.returncode

    def _read(self, seconds):
        while select.select([self._master], [], [], seconds)[0]:
            self.text, seconds = self.text + os.read(self._master, 4096).decode(errors="replace"), 0
