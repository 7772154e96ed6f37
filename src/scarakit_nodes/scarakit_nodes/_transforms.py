"""tf2's transforms, decoded only for the frames that are asked for.

A TransformListener decodes every message on /tf in the node's own thread, so other people's robots
would slow ours. Here the messages wait in DDS, and most are passed over as bytes.
"""

from __future__ import annotations

import sys
import threading
import time
from collections import deque
from typing import Any

import tf2_ros
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from scarakit import InputError
from scarakit_nodes._conversions import NANOSECOND
from scarakit_nodes._inbox import Inbox, best_effort

_HISTORY = 10.0  # s, as tf2 keeps by default
_KEPT = 4000  # messages on /tf that may wait
_PATIENCE = 0.5  # s that a stamp may be newer than the last transform
_REST = 0.02  # s that the thread rests at least
_RESTING = 10  # it also rests so many times its work, to leave the interpreter to the node
_STATIC_KEPT = 100  # messages on /tf_static, where each publisher latches one
_RETRY = 0.005  # s between two tries, while a transform is awaited
_SWITCH_INTERVAL = 0.0005  # s; by default, each turn of the thread would outlast a control cycle


class Transforms:
    """Looks up transforms. With `background`, a thread decodes them, so no control loop waits."""

    def __init__(self, node: Any, *, background: bool):
        self._node, self._background = node, background
        self._buffer, self._lock = tf2_ros.Buffer(), threading.Lock()
        latched = QoSProfile(depth=_STATIC_KEPT, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = Inbox(node, TFMessage, "/tf_static", latched)
        # A control loop does not even listen until it has to.
        self._moving = None if background else Inbox(node, TFMessage, "/tf", best_effort(_KEPT))
        self._waiting: deque[tuple[float, bytes]] = deque(maxlen=_KEPT)
        self._wanted: frozenset[bytes] = frozenset()  # frames, as a message spells them
        self._parents: dict[bytes, bytes] = {}
        self._take_static()

    def lookup(self, target: str, source: str, stamp: float) -> Any:
        """Return the TransformStamped of `source` in `target` at `stamp` (s); for 0, the latest.

        Raises InputError with tf2's words.
        """
        self._wanted |= {_spelt(target), _spelt(source)}
        deadline = time.monotonic() + _PATIENCE
        while True:
            if not self._background:
                self._gather()
            elif self._moving is None:
                self._listen()
            try:
                return self._buffer.lookup_transform(
                    target, source, Time(nanoseconds=round(stamp * 1e9))
                )
            except tf2_ros.TransformException as error:
                early = isinstance(error, tf2_ros.ExtrapolationException) and "past" not in str(
                    error
                )
                if self._background or not early or time.monotonic() > deadline:
                    new = self._background and time.monotonic() < self._listening_since + _PATIENCE
                    raise InputError("not heard of yet" if new else str(error).strip()) from error
            time.sleep(_RETRY)

    def _listen(self) -> None:
        self._take_static()
        self._listening_since = time.monotonic()
        self._moving = Inbox(self._node, TFMessage, "/tf", best_effort(_KEPT))
        sys.setswitchinterval(_SWITCH_INTERVAL)
        threading.Thread(target=self._keep_gathering, daemon=True).start()

    def _keep_gathering(self) -> None:
        while not self._node.leaving:
            began = time.thread_time()
            self._gather()
            self._waiting.clear()  # a jog needs no past
            time.sleep(_REST + _RESTING * (time.thread_time() - began))

    def _take_static(self) -> None:
        for message in self._static.take():
            self._store(message, self._buffer.set_transform_static)

    def _gather(self) -> None:
        """Decode the waiting messages that name a wanted frame, or an ancestor of one."""
        assert self._moving
        with self._lock:
            self._take_static()
            for raw, info in self._moving.take_with_info():
                self._waiting.append((info["received_timestamp"] * NANOSECOND, raw))
            oldest, done = time.time() - _HISTORY, frozenset[bytes]()
            while new := self._with_ancestors(self._wanted) - done:
                done |= new
                for _ in range(len(self._waiting)):
                    arrived, raw = entry = self._waiting.popleft()
                    if 0 < arrived < oldest:
                        continue
                    if any(frame in raw for frame in new):
                        self._store(deserialize_message(raw, TFMessage), self._buffer.set_transform)
                    else:
                        self._waiting.append(entry)

    def _with_ancestors(self, frames: frozenset[bytes]) -> frozenset[bytes]:
        while more := {self._parents[f] for f in frames if f in self._parents} - frames:
            frames |= more
        return frames

    def _store(self, message: Any, store: Any) -> None:
        for transform in message.transforms:
            self._parents[_spelt(transform.child_frame_id)] = _spelt(transform.header.frame_id)
            store(transform, "scarakit")


def _spelt(frame: str) -> bytes:
    """Return a frame's name as it stands in a serialised message."""
    return frame.lstrip("/").encode() + b"\0"
