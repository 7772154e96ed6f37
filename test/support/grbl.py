"""A strict model of a GRBL 1.1 board on a pseudo-terminal, after its interface documents.

It has the 128-byte buffer, the 15 blocks, the real-time commands and the faults. What a real board
would suffer in silence is listed in `complaints`. It shares no code with the product.
"""

import contextlib
import os
import re
import select
import threading
import time
import tty
from collections import deque

import numpy as np

GREETING = "\r\nGrbl 1.1h ['$' for help]"
SETTINGS = {
    1: 255,
    10: 1,
    11: 0.01,
    13: 0,
    22: 1,
    23: 0,
    27: 1,
    30: 1000,
    32: 0,
    100: 88.889,
    101: 88.889,
    102: 400,
    110: 10800,
    111: 10800,
    112: 2400,
    120: 1500,
    121: 1500,
    122: 400,
}
BUFFER, BLOCKS, LONGEST_LINE = 128, 15, 79
BRAKING = 0.08  # s that a hold takes, at half the speed
DEAF = 0.5  # s of the wall clock after an alarm, in which a reset is lost
TICK = 0.002
WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")
G_CODES = {0, 1, 4, 10, 21, 49, 54, 90, 91, 92.1, 93, 94}


class Refused(Exception):
    pass


class Grbl:
    """`true` is where the motors really are. Its motion runs `pace` times as fast as the clock.

    `trace` has the true position and the spindle's power at the end of each block.
    """

    def __init__(self, folder, true=(0, 70, -20), switches=(90, 180, 0), pace=5.0, settings=()):
        self.port, self.pace = str(folder / "port"), pace
        self.settings = SETTINGS | dict(settings)
        self.true, self.switches = np.array(true, float), np.array(switches, float)
        self.offset = np.zeros(3)  # of G54; it is in the EEPROM
        self.complaints, self.lines, self.trace = [], [], []
        self.refuse = self.swallow = lambda line: False
        self.probe = self.mute = False
        self.fullest = self.eeprom_writes = 0
        self.lock = threading.RLock()
        self.plug_in()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug_in(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.symlink(os.ttyname(self._slave), self.port)
        self._zero = self.true.copy()  # the true position at which the machine reads 0
        self._homing_ends = self._deaf_until = 0.0
        self.state = "Alarm" if self.settings[22] else "Idle"
        self._restart()
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def unplug(self):
        if self._running:
            self._running = False
            self._thread.join()
            os.unlink(self.port)
            os.close(self._master)
            os.close(self._slave)

    def alarm(self, number, slip=(0, 0, 0)):
        """It stops dead, and the motors `slip`."""
        with self.lock:
            self._halt(slip)
            self._say(f"ALARM:{number}")
            self.state, self._deaf_until = "Alarm", time.monotonic() + DEAF
            self._critical = number in (1, 2)

    def lose_power(self):
        with self.lock:
            self._halt((0, 0, 0))
            self._zero, self.state = self.true.copy(), "Alarm" if self.settings[22] else "Idle"
            self._restart()

    def press(self, byte):
        """A real-time command, or the button for it."""
        with self.lock:
            self._command(byte)

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(TICK)

    @property
    def spindle(self):
        """The S that is on its pin."""
        if self.settings[32]:
            return self._blocks[0][2] if self.state == "Run" and self._blocks else 0
        return self._power * (self._spindle_on and not self._spindle_stopped)

    @property
    def _machine(self):
        return self.true - self._zero

    def _halt(self, slip):
        self.true = self.true + slip
        self._zero = self._zero + slip
        self._blocks.clear()
        self._spindle_on = self.flood = False

    def _restart(self):
        self._buffer, self._blocks, self._work = bytearray(), deque(), None
        self._spindle_on = self._spindle_stopped = self.flood = self._critical = False
        self._power, self._inverse, self._motion, self._reports = 0, False, 0, 0
        self._target, self._braking = self._machine, 0.0
        self.state = "Alarm" if self.state == "Alarm" else "Idle"
        self._say(GREETING)

    def _say(self, text):
        if not self.mute:
            os.write(self._master, text.encode() + b"\r\n")

    def _run(self):
        before = time.monotonic()
        while self._running:
            ready = select.select([self._master], [], [], TICK)[0]
            with self.lock:
                for byte in os.read(self._master, 4096) if ready else b"":
                    self._receive(byte)
                self._parse()
                now = time.monotonic()
                self._move(min(now - before, 0.05) * self.pace)
                before = now

    def _receive(self, byte):
        if byte in b"?!~\x18" or byte > 127:
            self._command(byte)
        elif len(self._buffer) == BUFFER:
            self.complaints.append("its buffer overflowed")
        else:
            self._buffer.append(byte)
            self.fullest = max(self.fullest, len(self._buffer))

    def _command(self, byte):
        if byte == 0x18 and time.monotonic() > self._deaf_until:
            if self.state in ("Run", "Jog", "Hold:1", "Home"):
                self.complaints += ["it was reset while it moved"] * (self.state != "Home")
                self._say(f"ALARM:{6 if self.state == 'Home' else 3}")
                self.state = "Alarm"
            self._restart()
        elif self._critical or self.state == "Home" or time.monotonic() < self._deaf_until:
            pass
        elif byte == ord("?"):
            self._report()
        elif self.state == "Jog" and byte in (0x85, ord("!")):
            self._blocks.clear()
            self._target, self.state = self._machine, "Idle"
        elif byte == ord("!") and self.state in ("Idle", "Run"):
            self.state, self._braking = "Hold:1" if self.state == "Run" else "Hold:0", BRAKING
        elif byte == ord("~") and self.state == "Hold:0":
            self.state, self._spindle_stopped = "Run" if self._blocks else "Idle", False
        elif byte == 0x9E and self.state == "Hold:0":
            self._spindle_stopped = not self._spindle_stopped
        elif byte == 0xA0:
            self.flood = not self.flood

    def _report(self):
        def listed(values):
            return ",".join(f"{value:.3f}" for value in values)

        steps = np.array([self.settings[100 + axis] for axis in range(3)])
        at = np.round(self._machine * steps) / steps
        place = (
            f"MPos:{listed(at)}"
            if int(self.settings[10]) & 1
            else f"WPos:{listed(at - self.offset)}"
        )
        more = "|Pn:P" * self.probe + f"|WCO:{listed(self.offset)}" * (self._reports % 20 == 0)
        self._reports += 1
        self._say(f"<{self.state}|{place}|FS:0,0{more}>")

    def _parse(self):
        """Like the firmware, it parses nothing in a hold, and nothing while a line waits."""
        while self.state != "Hold:0" and not self._critical:
            if self._work is None:
                if b"\n" not in self._buffer:
                    return
                line, _, self._buffer = self._buffer.partition(b"\n")
                self._work = self._execute(re.sub(r"\s|\(.*?\)", "", line.decode()).upper())
            try:
                next(self._work)
                return
            except StopIteration as end:
                self._say("ok") if end.value is None else None
            except Refused as error:
                self._say(f"error:{error}")
            self._work = None

    def _execute(self, line):
        self.lines.append(line)
        if self.swallow(line):
            return "no answer"
        if number := self.refuse(line) or 11 * (len(line) > LONGEST_LINE):
            raise Refused(number)
        if line.startswith("$J="):
            if self.state not in ("Idle", "Jog"):
                raise Refused(8)
            yield from self._gcode(line[3:], jog=True)
        elif line.startswith("$"):
            yield from self._system(line)
        elif line and self.state in ("Alarm", "Jog"):
            raise Refused(9)
        else:
            yield from self._gcode(line, jog=False)

    def _system(self, line):
        if self.state not in ("Idle", "Alarm"):
            raise Refused(8)
        if line == "$$":
            for number, value in self.settings.items():
                self._say(f"${number}={value:.3f}")
        elif line == "$X":
            self.state = "Idle"
        elif line == "$H" and not self.settings[22]:
            raise Refused(5)
        elif line == "$H":
            self.state, self._homing_ends = "Home", time.monotonic() + 0.2
            while time.monotonic() < self._homing_ends:
                yield
            senses = np.array(
                [1 if int(self.settings[23]) >> axis & 1 else -1 for axis in range(3)]
            )
            self.true = self.switches + senses * self.settings[27]
            self._zero = self.switches + 200 * (senses > 0)
            self._target, self.state = self._machine, "Idle"
        elif setting := re.fullmatch(r"\$(\d+)=([\d.]+)", line):
            self._write_eeprom()
            self.settings[int(setting[1])] = float(setting[2])
        else:
            raise Refused(3)

    def _write_eeprom(self):
        self.eeprom_writes += 1
        self.complaints += ["bytes came while it wrote its EEPROM"] * bool(self._buffer)

    def _gcode(self, line, jog):
        if WORD.sub("", line):
            raise Refused(2)
        pairs = [(letter, float(value)) for letter, value in WORD.findall(line)]
        words, codes = dict(pairs), {value for letter, value in pairs if letter == "G"}
        if (
            codes - G_CODES
            or words.keys() - set("GMXYZFSPL")
            or words.get("M", 3) not in (3, 4, 5, 8, 9)
        ):
            raise Refused(20)
        self._inverse = 93 in codes or (self._inverse and 94 not in codes)
        self._motion = 0 if 0 in codes else 1 if 1 in codes else self._motion
        axes = [(axis, words[letter]) for axis, letter in enumerate("XYZ") if letter in words]
        if "M" in words or ("S" in words and not (self.settings[32] and axes)):
            yield from self._switch(words)
        self._power = words.get("S", self._power)
        if 4 in codes:
            yield from self._emptied()
            self._dwell = words["P"]
            while self._dwell > 0:
                yield
        elif 10 in codes:
            yield from self._emptied()
            self._write_eeprom()
            for axis, value in axes:
                self.offset[axis] = self._target[axis] - value
            self._reports = 0
        elif axes:
            yield from self._queue(axes, words.get("F"), jog)

    def _switch(self, words):
        code = words.get("M")
        spindle = {3: True, 4: True, 5: False}.get(code, self._spindle_on)
        flood = {8: True, 9: False}.get(code, self.flood)
        power = words.get("S", self._power) if spindle else self._power
        if (spindle, flood, power) != (self._spindle_on, self.flood, self._power):
            yield from self._emptied()
        self._spindle_on, self.flood = spindle, flood

    def _emptied(self):
        while self._blocks:
            yield

    def _queue(self, axes, feed, jog):
        if feed is None and (jog or (self._motion and self._inverse)):
            raise Refused(22)
        while len(self._blocks) == BLOCKS:
            yield
        target = self._target.copy()
        for axis, value in axes:
            target[axis] = value + self.offset[axis]
        way = target - self._target
        fastest = 60 * max(abs(way[axis]) / self.settings[110 + axis] for axis in range(3))
        asked = 60 * np.linalg.norm(way) / feed if jog else 60 / feed if self._motion else fastest
        self.complaints += ["a segment was faster than its limit"] * bool(asked < 0.99 * fastest)
        self._target = target
        self._blocks.append([target, max(asked, fastest), self._power * self._spindle_on])
        self.state = ("Jog" if jog else "Run") if self.state == "Idle" else self.state

    def _move(self, seconds):
        if self.state == "Idle":
            self._dwell = getattr(self, "_dwell", 0) - seconds
        if self.state == "Hold:1":
            self._braking, seconds = self._braking - seconds, seconds / 2
            self.state = "Hold:1" if self._braking > 0 else "Hold:0"
        while self._blocks and seconds > 0 and self.state in ("Run", "Jog", "Hold:1"):
            block = self._blocks[0]
            share = min(seconds / max(block[1], 1e-12), 1.0)
            self.true = self.true + share * (block[0] - self._machine)
            seconds, block[1] = seconds - share * block[1], (1 - share) * block[1]
            if share < 1:
                break
            self.trace.append((*self.true, self.spindle))
            self._blocks.popleft()
        if not self._blocks and self.state in ("Run", "Jog"):
            self.state = "Idle"


@contextlib.contextmanager
def board(folder, **options):
    """One that has nothing to complain of at the end."""
    with Grbl(folder, **options) as model:
        yield model
    assert model.complaints == []


def joints_of(motors):
    """Of the example plotter, whose Y motor turns the forearm against the base."""
    x, y, z = np.transpose(motors)[:3]
    return np.stack([np.radians(x), np.radians(y - x), -z / 1000], axis=-1)


def tool_of(motors):
    """Its tool's place, by hand."""
    x, y, z = np.transpose(motors)[:3]
    place = 0.2 * (np.exp(1j * np.radians(x)) + np.exp(1j * np.radians(y)))
    return np.stack([place.real, place.imag, 0.2 + z / 1000], axis=-1)
