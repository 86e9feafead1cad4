"""The types and functions of hook.c."""

from __future__ import annotations

import ctypes
from ctypes import c_size_t, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from functools import cache

from maskc.errors import MaskcError, Place
from maskc.resources import HOOK

LEFT_OUT = 33  # in place of a sample that involves a declassified value
MIXED = 34  # the same, if one of its words also derives from a share
FLAGS = 15  # read like a register, with N, Z, C and V in bits 31 to 28
WATCHED_VISITS = 8
OPENS = 4 << 32  # in an operand that makes the result a declassified value
MARKED, SHARE = 1, 2  # what a word of memory may derive from

Code = IntEnum("Code", "LEAK READ FETCH MARK KEEP KEPT HOLD COPY ADD SUB AND XOR SHL SHR SAR ROTL OR", start=0)
Outcome = IntEnum("Outcome", "FINE FAULTED DIVERGED BAD_FILL TOO_LONG FAILED", start=0)


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Region(ctypes.Structure):
    _fields_ = _fields(c_void_p, "bytes pristine marks") + _fields(c_uint32, "address size dirty")


class State(ctypes.Structure):
    _fields_ = (
        _fields(c_void_p, "engine start stop read_register write_register register_ids regions")
        + _fields(c_uint32, "region_count entry exit has_status fill word generator")
        + _fields(c_void_p, "first_cells cells")
        + _fields(c_uint64, "cell_count")
        + _fields(c_void_p, "operations probes path")
        + _fields(c_uint64, "path_length step_limit")
        + _fields(c_uint32, "masks outcome address previous detail")
        + _fields(c_uint64, "step random")
        + _fields(c_void_p, "samples input_marks watched_registers")
        + _fields(c_uint32, "watched visits")
        + _fields(c_void_p, "declassified held")
        + _fields(c_uint64, "holds")
    )


@cache
def library() -> ctypes.CDLL:
    try:
        hook = ctypes.CDLL(str(HOOK))
    except OSError as error:
        message = "cannot load the simulator's hook; install maskc again (see 'maskc doctor')"
        raise MaskcError(message, Place(str(HOOK))) from error
    hook.maskc_simulate.argtypes = [c_void_p, c_size_t, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t]
    return hook
