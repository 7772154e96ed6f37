"""How a request ends: the codes, the result of a move, and the error of one that failed."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from scarakit._errors import InputError, ScarakitError, Unreachable


class Code(IntEnum):
    """The reason why a request ended. The numbers are those of scarakit_msgs/Code.

    Attributes:
        OK: It succeeded.
        BAD_INPUT: It was malformed, not finite, or in an unknown frame.
        UNREACHABLE: The arm cannot do it; the message says why and where.
        NOT_READY: Something that it needs is missing, such as fresh and plausible readings.
        BUSY: Another motion is running, and goes on.
        CANCELED: It was canceled.
        STOPPED: The arm was stopped, which holds until a reset.
        FOLLOWING_ERROR: The measured arm left its reference, or never arrived.
        LOST: The readings, the drive, another node or the clock failed during the motion.
        REPLACED: A newer trajectory took over.
        TIMEOUT: An input did not come in time, or a probe or a retry ended without it.
    """

    OK = 0
    BAD_INPUT = 1
    UNREACHABLE = 2
    NOT_READY = 3
    BUSY = 4
    CANCELED = 5
    STOPPED = 6
    FOLLOWING_ERROR = 7
    LOST = 8
    REPLACED = 9
    TIMEOUT = 10


class Outcome(NamedTuple):
    """The end of a request: a code, and its cause in words."""

    code: Code
    message: str


class RequestFailed(ScarakitError):
    """The error of a request that was refused, was aborted, or got no answer.

    Args:
        code: The reason, as one of `Code`. The attribute `code` has it as an int.
        message: The cause in words.
    """

    def __init__(self, code: int, message: str):
        super().__init__(message)
        self.code = int(code)

    def __reduce__(self) -> tuple[type[RequestFailed], tuple[int, str]]:
        return type(self), (self.code, str(self))


class _UnreachableRequest(RequestFailed, Unreachable):
    pass


class _BadRequest(RequestFailed, InputError):
    pass


def code_of(error: ScarakitError) -> Code:
    """The code with which a request that raised this error ends."""
    if isinstance(error, RequestFailed):
        return Code(error.code)
    return Code.UNREACHABLE if isinstance(error, Unreachable) else Code.BAD_INPUT


def failure(code: Code, message: str) -> RequestFailed:
    """A RequestFailed that is also an Unreachable or an InputError, where its code means that."""
    kinds = {Code.UNREACHABLE: _UnreachableRequest, Code.BAD_INPUT: _BadRequest}
    return kinds.get(code, RequestFailed)(code, message)
