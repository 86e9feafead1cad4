"""The commands of docs/install.md give a maskc that works without the checkout and without LLVM."""

import os
import re
import sysconfig
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from elftools.elf.elffile import ELFFile

from maskc.resources import CMAKE_PACKAGE, PACKAGE
from support.files import ROOT, blocks_under
from support.shell import copy_of_example, shell

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ELSEWHERE = os.pathsep.join(
    part for part in os.environ["PATH"].split(os.pathsep) if "llvm" not in part and not part.startswith(str(ROOT))
)


def install(heading, folder, **environment):
    """`./dev` has installed Debian's packages."""
    script = re.sub(r"(?m)^sudo .*", "", "".join(blocks_under("install.md", heading)))
    shell(script, folder, PATH=ELSEWHERE, CHECKOUT=ROOT, **environment)
    return Path(sysconfig.get_path("platlib", vars={"platbase": folder / "venv"}))


def assert_works(folder, site):
    script = "".join(blocks_under("install.md", "Checking the tools") + blocks_under("install.md", "A first project"))
    path = f"{folder}/venv/bin:{ELSEWHERE}"
    output = shell(script, folder, PATH=path, LD_DEBUG="libs", LD_DEBUG_OUTPUT=folder / "loaded")
    assert output.startswith(f"maskc {PROJECT['version']}\nmaskc {PROJECT['version']} in {site / 'maskc'},")
    for expected in ("equal the reference function", "proved", "1,000", "masked(200, 100) = 255"):
        assert expected in output

    # Binutils load every plugin that the machine has, LLVM's too, and need none.
    logs = "".join(text for log in folder.glob("loaded.*") if "arm-none-eabi" not in (text := log.read_text()))
    loaded = set(re.findall(r"calling init: (.*)", logs))
    assert str(site / "maskc/bin/libmaskc-hook.so") in loaded
    assert f"transferring control: {site}/maskc/bin/maskc-opt" in logs
    assert [name for name in loaded if re.search("(?i)llvm|mlir", name) and "/iree/" not in name] == []
    assert [name for name in loaded if name.startswith(str(ROOT)) and "site-packages" not in name] == []

    for name in ("maskc-opt", "libmaskc-hook.so"):
        with (site / "maskc/bin" / name).open("rb") as file:
            needed = {tag.needed for tag in ELFFile(file).get_section_by_name(".dynamic").iter_tags("DT_NEEDED")}
        assert {library for library in needed if not library.startswith("ld-linux")} <= {"libc.so.6", "libm.so.6"}

    # One copy of the CMake package is found through the PATH. The other finds its own maskc without it.
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
        f'find_package(maskc {PROJECT["version"]} EXACT REQUIRED)\nmessage("<${{maskc_RUNTIME_DIR}}>")\n'
    )
    runtime = f"<{site}/maskc/runtime>"
    assert runtime in shell("cmake -B found", folder, PATH=path)
    assert runtime in shell('cmake -B named -Dmaskc_DIR="$(venv/bin/maskc config --cmake-dir)"', folder)
    return path


def test_the_wheel(tmp_path):
    """It borrows the test environment's copies of the packages that it depends on."""
    folder = tmp_path / "a folder"
    folder.mkdir()
    site = install("From a wheel", folder, PIP_NO_DEPS=1, PIP_NO_INDEX=1)
    (site / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    assert_works(folder, site)

    (wheel,) = folder.glob("dist/*.whl")
    with ZipFile(wheel) as archive:
        names = archive.namelist()
        (metadata,) = (archive.read(name).decode() for name in names if name.endswith("/METADATA"))
    files = {
        str(Path(parent, name).relative_to(PACKAGE.parent))
        for parent, _, own in os.walk(PACKAGE, followlinks=True)
        for name in own
        if not parent.endswith("__pycache__")
    }
    assert {name for name in names if name.startswith("maskc/")} == files
    assert "License-Expression: Apache-2.0" in metadata
    assert any(name.endswith("licenses/LICENSE") for name in names)


@pytest.mark.long
@pytest.mark.parametrize("heading", ["From a wheel", "From git"])
def test_an_installation_from_scratch(tmp_path, heading):
    """With its own dependencies. From git it compiles maskc-opt, as of the last commit."""
    path = assert_works(tmp_path, install(heading, tmp_path))
    shell("maskc sweep secand.pini --orders 1 -o sweep", tmp_path, PATH=path)
    for name, script, expected in (
        ("makefile", "make run", "order 3: right"),
        ("key-exchange", "make", "received: "),
        ("cmake", blocks_under("build-systems.md", "CMake")[0], "proved"),
    ):
        assert expected in shell(script, copy_of_example(name, tmp_path / name), PATH=path)


def test_the_page_names_only_packages_that_the_tests_run_with():
    lines = re.findall(r"(?m)^sudo apt-get install (.*)", (ROOT / "docs/install.md").read_text())
    assert len(lines) == 2
    assert set(" ".join(lines).split()) <= set((ROOT / "dev").read_text().split())


@pytest.mark.parametrize(("wanted", "status"), [("0.0.1", 0), ("99", 1), ("0.0.1...<0.1", 1)])
def test_the_cmake_package_has_a_version(tmp_path, wanted, status):
    (tmp_path / "find.cmake").write_text(f"cmake_minimum_required(VERSION 3.20)\nfind_package(maskc {wanted} REQUIRED)")
    output = shell('cmake -Dmaskc_DIR="$FOLDER" -P find.cmake', tmp_path, status=status, FOLDER=CMAKE_PACKAGE)
    assert (f"version: {PROJECT['version']}" in output) == bool(status)
