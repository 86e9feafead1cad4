"""Flashes a CW308 and captures fixed and random traces with a ChipWhisperer, for `maskc leak --from`.

docs/lab.md explains it. It has only run against an emulated board and a stand-in scope, never on silicon.
For another scope, replace the two classes and `connected`.
"""

from __future__ import annotations

import shlex
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskc.cli.arguments import integer
from maskc.cli.process import ending_cleanly, show
from maskc.cli.progress import progress_bar
from maskc.errors import MaskcError
from maskc.leak.capture import Bench, Firmware, capture
from maskc.leak.settings import DEFAULT_TRACES, Settings
from maskc.leak.side_file import CONTROL, TRACES
from maskc.manifest import FIRMWARE_HEX

# The Nano can neither delay a trace nor time the trigger.
MOST_SAMPLES = {
    "ChipWhisperer Lite": 24_400,
    "ChipWhisperer Pro": 96_000,
    "ChipWhisperer Husky": 131_070,
    "ChipWhisperer Husky Plus": 327_828,
}
BOOT_SECONDS = 0.25
INTERRUPTED = 130


@contextmanager
def attempt(action: str) -> Iterator[None]:
    """chipwhisperer's errors have no common class: CmdException, ValueError, Warning and libusb's are among them."""
    try:
        yield
    except MaskcError:
        raise
    except Exception as error:
        raise MaskcError(f"cannot {action}: {' '.join(str(error).split()) or type(error).__name__}") from error


class Scope:
    """A maskc.leak.capture.Scope."""

    @attempt("set up the scope")
    def __init__(self, scope: Any, gain: float) -> None:
        model = scope.get_name() if hasattr(scope, "get_name") else None
        if model not in MOST_SAMPLES:
            raise MaskcError(f"this script needs one of these scopes: {', '.join(MOST_SAMPLES)}")
        # A clock of 7.37 MHz for the target, four samples a cycle, and the rising edge of TIO4.
        scope.default_setup()
        scope.gain.db = gain
        self._scope = scope
        self.name, self.most_samples = f"{model} at {gain:g} dB", MOST_SAMPLES[model]

    @attempt("set the offset and the samples of a trace")
    def select(self, offset: int, samples: int) -> None:
        self._scope.adc.offset = offset
        self._scope.adc.samples = samples

    @attempt("arm the scope")
    def arm(self) -> None:
        self._scope.arm()

    @attempt("read a trace")
    def read(self) -> tuple[NDArray[np.int16], int] | None:
        timed_out = self._scope.capture()
        if timed_out:
            return None
        return np.array(self._scope.get_last_trace(as_int=True), np.int16), self._scope.adc.trig_count


class Port:
    """Raw bytes, because the library's own reader of frames only warns of a bad CRC."""

    def __init__(self, target: Any) -> None:
        self._target = target

    @attempt("write to the board")
    def write(self, data: bytes) -> None:
        self._target.write(list(data))

    @attempt("read from the board")
    def read(self, size: int, seconds: float) -> bytes:
        return bytes(self._target.read(size, timeout=round(1000 * seconds)), "latin-1")


def disconnect(device: Any) -> None:
    """It fails if the cable was pulled, and would then hide the first error."""
    with suppress(Exception):
        device.dis()


@contextmanager
def connected(firmware: Firmware, arguments: Namespace) -> Iterator[Bench]:
    try:
        import chipwhisperer as cw
    except Exception as error:  # without libusb, or under another NumPy, it is no ImportError
        raise MaskcError(f"cannot import chipwhisperer ({error}); docs/lab.md says how to install it") from error
    with ExitStack() as connections:
        with attempt("connect to a scope"):
            device = cw.scope()
        connections.callback(disconnect, device)
        scope = Scope(device, arguments.gain)
        if not arguments.no_flash:
            with attempt("flash the board"):
                cw.program_target(device, cw.programmers.STM32FProgrammer, str(firmware.folder / FIRMWARE_HEX))
        with attempt("connect to the board"):
            # Only now, since the programmer sets the port to a speed of its own.
            target = cw.target(device, cw.targets.SimpleSerial2)
            connections.callback(disconnect, target)
            for level in ("low", "high_z"):
                device.io.nrst = level
                time.sleep(BOOT_SECONDS)
            target.flush()
        yield Bench(firmware, Port(target), scope)


def parse() -> Namespace:
    parser = ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD", help="what 'maskc build --board cw308-...' wrote")
    add("-o", "--output", type=Path, metavar="DIR", required=True, help="where the traces go, or are continued")
    add("--traces", type=integer, default=DEFAULT_TRACES, metavar="N", help=f"in all (default {DEFAULT_TRACES:,})")
    add("--control", type=integer, default=2000, metavar="N", help="traces with masks off, first (default 2,000)")
    add("--offset", type=integer, default=0, metavar="N", help="samples to skip after the trigger rises (default 0)")
    add("--samples", type=integer, metavar="N", help="of a trace (default: until the trigger falls, if they fit)")
    add("--gain", type=float, default=25, metavar="DB", help="(default 25)")
    add("--seed", type=integer, default=0, metavar="N", help="(default 0)")
    add("--fixed", type=integer, default=0, metavar="VALUE", help="every secret of the fixed set (default 0)")
    add("--repeat", action="store_true", help="put one sharing in every element of an argument")
    add("--no-flash", action="store_true", help="the board has this firmware already")
    add("--stop-rng-clock", action="store_true", help="break the generator first: the capture must then fail")
    return parser.parse_args()


def run(arguments: Namespace) -> None:
    settings = Settings(**{name: getattr(arguments, name) for name in ("traces", "seed", "fixed", "repeat")})
    control = replace(settings, traces=arguments.control, masks=False)
    output, samples = arguments.output, arguments.samples
    with connected(Firmware.read(arguments.build), arguments) as bench:
        if arguments.stop_rng_clock:
            bench.target.break_rng()
        for name, folder, own in (("masks off", output / CONTROL, control), ("masks on", output, settings)):
            with progress_bar(name) as progress:
                samples = capture(bench, folder, own, arguments.offset, samples, progress)
    show(f"every result equals {bench.firmware.against}; now: maskc leak --from {shlex.quote(str(output / TRACES))}")


def main() -> int:
    try:
        with ending_cleanly():
            run(parse())
    except (MaskcError, OSError) as failure:
        error = failure if isinstance(failure, MaskcError) else MaskcError(str(failure))
        print(error, file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        print("interrupted: the traces so far are kept, and the same command continues", file=sys.stderr)
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
