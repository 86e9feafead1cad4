"""From a gadget's source to its library, and from the library to a board's firmware.

The tools work in a scratch folder on files with fixed names, so no path of the user's reaches the output.
"""

from __future__ import annotations

import io
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from maskc.binary.image import symbols_of
from maskc.errors import MaskcError, ParameterError, Place
from maskc.files import scratch_folder
from maskc.firmware import stack
from maskc.firmware.boards import QEMU_BOARD, Board, find_board, is_shipped
from maskc.firmware.glue import glue, glue_with_buffers
from maskc.firmware.toolchain import AR, AR_TARGET, GCC, OBJCOPY, ToolFailedError
from maskc.manifest import FIRMWARE, FIRMWARE_HEX, MANIFEST, SIMPLESERIAL, STACK_SYMBOL, Manifest
from maskc.resources import RUNTIME

RUNTIME_STACK_BYTES = 384  # the harness, the random source and one exception frame

_TARGET_FLAGS = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=soft", "-pipe")
# The firmware traps unaligned accesses and has no C library.
_C_FLAGS = ("-std=c99", "-O2", "-ffreestanding", "-mno-unaligned-access", "-ffunction-sections", "-fdata-sections")
# GCC takes minutes to schedule the long straight code of a high order.
_GADGET_C_FLAGS = (*_C_FLAGS, "-fno-schedule-insns", "-fno-schedule-insns2", "-g1", stack.FLAG)
# Our C passes no float, wchar_t or enum to other code, so its objects may say that they fit every such ABI.
_ANY_ABI = """
	.eabi_attribute Tag_ABI_VFP_args, 3
	.eabi_attribute Tag_ABI_PCS_wchar_t, 0
	.eabi_attribute Tag_ABI_enum_size, 0
"""
_INCLUDES = tuple(f"-I{RUNTIME / part}" for part in ("include", "cortex-m", "harness"))
_LIBRARY = "gadget.a"  # sections.ld knows it by this name
_GLUE = "glue.c"
_C_STACK_SYMBOL = "maskc_c_stack_bytes"  # local to a library of C, so that an edit and its stack stay together
_STARTUP, _MEMORY = RUNTIME / "cortex-m" / "startup.c", RUNTIME / "cortex-m" / "memory.c"


def build_library(folder: Path, manifest: Manifest, into: Path | None = None) -> None:
    """Turns the folder's ENTRY.S or ENTRY.c into libENTRY.a, in the same folder or in `into`."""
    manifest.check_entry(Place(str(folder / MANIFEST)))
    source = manifest.code
    with scratch_folder() as scratch:
        _copy(folder / source, scratch / source)
        flags: list[str | Path] = [*_TARGET_FLAGS, "-I", folder.absolute(), "-I", RUNTIME / "include"]
        flags.append(f"-fdebug-prefix-map={scratch}=.")
        if manifest.backend == "c":
            source = _compile_for_any_abi(Path(source), [*flags, *_GADGET_C_FLAGS], scratch)
            depth = stack.deepest_bytes((scratch / f"{manifest.entry}.ci").read_text("utf-8", errors="replace"))
            flags.append(f"-Wa,--defsym,{_C_STACK_SYMBOL}={depth}")
        GCC.run([*flags, "-c", source], scratch)
        AR.run([AR_TARGET, "rcsD", _LIBRARY, f"{manifest.entry}.o"], scratch)
        _copy(scratch / _LIBRARY, (into or folder) / manifest.library)


def join_libraries(source: Path, libraries: Sequence[Path]) -> bytes:
    """One library with their objects, and that of a C file. No path of the user's reaches it."""
    with scratch_folder() as scratch:
        _copy(source, scratch / source.name)
        (scratch / "headers").symlink_to(source.parent.absolute())
        flags: list[str | Path] = [*_TARGET_FLAGS, "-Iheaders", f"-fdebug-prefix-map={scratch}=."]
        # -g1 gives the call frames, without which a backtrace would end there.
        GCC.run([*flags, "-c", _compile_for_any_abi(Path(source.name), [*flags, *_C_FLAGS, "-g1"], scratch)], scratch)
        for library in libraries:
            AR.run([AR_TARGET, "x", library.absolute()], scratch)
        AR.run([AR_TARGET, "rcsD", _LIBRARY, *sorted(path.name for path in scratch.glob("*.o"))], scratch)
        return (scratch / _LIBRARY).read_bytes()


def _compile_for_any_abi(source: Path, flags: Sequence[str | Path], scratch: Path) -> str:
    """Compiles C that goes into a user's library, and returns the name of its assembly in `scratch`."""
    name = f"{source.stem}.s"
    GCC.run([*flags, "-S", source], scratch)
    with (scratch / name).open("a", encoding="ascii") as assembly:
        assembly.write(_ANY_ABI)  # the last of two values counts
    return name


def with_members_of(library: Path, bundle: Path) -> bytes:
    """`bundle`, with the objects of `library` in place of those of the same names."""
    with scratch_folder() as scratch:
        _copy(bundle, scratch / _LIBRARY)
        AR.run([AR_TARGET, "x", library.absolute()], scratch)
        AR.run([AR_TARGET, "rsD", _LIBRARY, *(path.name for path in scratch.glob("*.o"))], scratch)
        return (scratch / _LIBRARY).read_bytes()


def link_firmware(folder: Path, manifest: Manifest, board: str, output: Path, reserve: int | None = None) -> None:
    """Links the folder's library with the harness and the board's runtime. A failure leaves `output` alone.

    A board that speaks SimpleSerial also gets a file for ChipWhisperer's programmer, beside `output`.
    `reserve` is the size of the stack, which by default is what the gadget and the harness need.
    """
    target = find_board(board)
    manifest.check_entry(Place(str(folder / MANIFEST)))
    with scratch_folder() as scratch:
        _copy(folder / manifest.library, scratch / _LIBRARY)
        reserve = reserve or _reserved_stack_bytes(folder, manifest)
        try:
            _link(scratch, manifest, target, reserve)
        except ToolFailedError as failure:
            if explained := _overflow_error(failure, manifest, target, reserve) or _board_error(failure, target):
                raise explained from failure
            raise
        if target.protocol == SIMPLESERIAL:
            OBJCOPY.run(["-O", "ihex", FIRMWARE, FIRMWARE_HEX], scratch)
            _copy(scratch / FIRMWARE_HEX, output.with_name(FIRMWARE_HEX))
        _copy(scratch / FIRMWARE, output)


def board_flags(board: Board) -> list[str]:
    """For GCC, to compile and link a `main` of the user's with the start-up code and the board's drivers."""
    return [*_INCLUDES, *map(str, (_STARTUP, _MEMORY, *board.sources)), "-ffreestanding", *_layout_flags(board)]


def _layout_flags(board: Board) -> list[str]:
    return [f"-L{RUNTIME / 'cortex-m'}", f"-L{board.folder}", f"-T{board.linker_script}", "-nostdlib"]


def _link(scratch: Path, manifest: Manifest, board: Board, reserve: int) -> None:
    if board.protocol == SIMPLESERIAL:
        harness, text = ["lab.c", "simpleserial.c"], glue_with_buffers(manifest, (scratch / _LIBRARY).read_bytes())
    else:
        harness, text = ["main.c"], glue(manifest)
    (scratch / _GLUE).write_text(text, encoding="ascii")
    # A user's C may need what GCC calls for a copy or a fill, as generated C does.
    support = [_MEMORY] * (manifest.backend == "c" or not is_shipped(board.name))
    sources = [_STARTUP, *(RUNTIME / "harness" / name for name in harness), *board.sources, *support]
    emulation = []
    if (own := manifest.generator) and board.name == QEMU_BOARD:
        sources.append(RUNTIME / "harness" / "emulated_generator.c")
        symbols = (f"--defsym=maskc_generator_{key}={getattr(own, key)}" for key in ("status", "data", "ready"))
        emulation = [f"-Wl,--wrap=maskc_serial_start,{','.join(symbols)}"]
    command: list[str | Path] = [
        *_TARGET_FLAGS,
        *_C_FLAGS,
        *_INCLUDES,
        *(_link_input(source, scratch) for source in sources),
        _GLUE,
        # Whole, so that a gadget with the name of a runtime function is an error and not skipped.
        f"-Wl,--whole-archive,{_LIBRARY},--no-whole-archive",
        "-Wl,--gc-sections,--require-defined=maskc_rng_fill",
        f"-Wl,--defsym={STACK_SYMBOL}={reserve}",
        *emulation,
        *_layout_flags(board),
        "-lgcc",
        f"-o{FIRMWARE}",
    ]
    GCC.run(command, scratch)


def _link_input(source: Path, scratch: Path) -> str | Path:
    """What goes on the linker's command line for `source`: an object in `scratch`, or the source itself."""
    if source.suffix == ".S":
        # Assembled separately, because the symbol table would get the name of a temporary object.
        name = f"board-{source.stem}.o"
        GCC.run([*_TARGET_FLAGS, *_INCLUDES, "-c", source, "-o", name], scratch)
    elif source.is_relative_to(RUNTIME):
        name = f"runtime-{source.parent.name}-{source.stem}.o"
        (scratch / name).write_bytes(_runtime_object(source, GCC.locate()))
    else:
        return source
    return name


@cache
def _runtime_object(source: Path, _compiler: Path) -> bytes:
    """Cached, because compiling the runtime is half the time of a small build."""
    with scratch_folder() as scratch:
        GCC.run([*_TARGET_FLAGS, *_C_FLAGS, *_INCLUDES, "-c", source, "-o", "runtime.o"], scratch)
        return (scratch / "runtime.o").read_bytes()


def _reserved_stack_bytes(folder: Path, manifest: Manifest) -> int:
    gadget = manifest.stack_bytes
    if gadget is None and manifest.backend == "c":
        gadget = _c_stack_bytes(folder / manifest.library)
    if gadget is None:
        gadget = stack.UNKNOWN_BYTES + (manifest.array_bytes or 0)
    needed = gadget + 4 * len(manifest.arguments) + RUNTIME_STACK_BYTES
    return needed + -needed % 8


def _c_stack_bytes(library: Path) -> int | None:
    """What `build_library` recorded. For a damaged library it is None, and the linker reports the damage."""
    with suppress(ToolFailedError, ELFError):
        member = AR.run([AR_TARGET, "p", library.absolute()], Path("/"))
        return symbols_of(ELFFile(io.BytesIO(member))).get(_C_STACK_SYMBOL)
    return None


def _overflow_error(failure: ToolFailedError, manifest: Manifest, board: Board, reserve: int) -> ParameterError | None:
    overflow = re.search(r"region `(FLASH|RAM)' overflowed by (\d+) byte", failure.output)
    if overflow is None:
        return None
    region, missing = overflow[1], int(overflow[2])
    if region == "FLASH":
        memory, need = "flash", "its code and constants"
    else:
        data = "arguments" if board.protocol == SIMPLESERIAL else "data"
        memory, need = "RAM", f"its {data} and a stack of {reserve:,} bytes"
    return ParameterError(
        f"'{manifest.entry}' does not fit the {memory} of {board.name}: {need} need {missing:,} bytes more"
    )


def _board_error(failure: ToolFailedError, board: Board) -> MaskcError | None:
    if is_shipped(board.name):
        return None
    place = Place(board.name)
    missing = sorted(set(re.findall(r"(?:undefined reference to|required symbol) `(maskc_\w+)'", failure.output)))
    if missing == ["maskc_rng_fill"]:
        error = MaskcError("this board has no random source: none of its files defines maskc_rng_fill", place)
        error.notes.append((None, "write one on a true generator; maskc has no fallback, since it would not mask"))
        return error
    if missing:
        return MaskcError(f"for the protocol '{board.protocol}', this board must define {', '.join(missing)}", place)
    # An error in the gadget names its library, so any other is the board's.
    return None if _LIBRARY in failure.output else MaskcError(failure.message, place)


def _copy(source: Path, target: Path) -> None:
    try:
        shutil.copyfile(source, target)
    except OSError as error:
        action, path = ("read", source) if error.filename == str(source) else ("write", target)
        raise MaskcError(f"cannot {action} the file: {error.strerror}", Place(str(path))) from error
