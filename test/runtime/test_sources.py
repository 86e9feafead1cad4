import subprocess

import pytest

from maskc.resources import RUNTIME

STRICT = ["-std=c99", "-O2", "-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Wmissing-prototypes", "-Werror"]


@pytest.mark.parametrize("source", sorted(RUNTIME.rglob("*.c")), ids=lambda path: str(path.relative_to(RUNTIME)))
def test_the_runtime_is_strict_c99(source, tmp_path):
    includes = [f"-I{RUNTIME / part}" for part in ("include", "cortex-m", "harness")]
    # The TRNG driver declares the fill itself, to stand alone: the header must agree with it.
    flags = ["-mcpu=cortex-m4", "-mthumb", "-ffreestanding", *STRICT, *includes, "-include", "maskc_rng.h"]
    compiled = subprocess.run(["arm-none-eabi-gcc", *flags, "-c", source], cwd=tmp_path, capture_output=True, text=True)
    assert (compiled.returncode, compiled.stderr) == (0, "")
