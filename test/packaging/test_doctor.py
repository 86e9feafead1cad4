"""`maskc doctor`, and what the other commands say when a tool is missing."""

import os
import shutil

import pytest

from maskc import programs

TOOLS = {
    "arm-none-eabi-gcc": "gcc-arm-none-eabi",
    "arm-none-eabi-ar": "binutils-arm-none-eabi",
    "arm-none-eabi-objcopy": "binutils-arm-none-eabi",
    "qemu-system-arm": "qemu-system-arm",
}
GADGET = "refresh.sni"
COMMANDS = {
    "list": "list",
    "new": "new project",
    "config": "config --cmake-dir",
    "export": f"export {GADGET} --to ironmask",
    "build": f"build {GADGET} -o out",
    "boards that speak SimpleSerial": f"build {GADGET} -o out --board cw308-stm32f415",
    "library": f"library {GADGET} --name lib -o out",
    "kem": "kem -o out",
    "sign": "sign -o out",
    "run": f"run {GADGET}",
    "bench": f"bench {GADGET}",
    "verify": f"verify {GADGET}",
    "leak": f"leak {GADGET} --traces 200 --jobs 1",
    "sweep": f"sweep {GADGET} --orders 1 -o sweep",
    "relink": "relink built",
}


@pytest.fixture
def without(tmp_path, monkeypatch):
    """Leaves every tool on the PATH but one, and returns the place of that one."""

    def remove(program):
        (folder := tmp_path / "bin").mkdir()
        for other in TOOLS.keys() - {program}:
            (folder / other).symlink_to(shutil.which(other))
        monkeypatch.setenv("PATH", str(folder))
        return folder / program

    return remove


def failures(outcome):
    return {tool["name"]: tool for tool in outcome.json["tools"] if not tool["ok"]}


def test_all_is_well(maskc):
    outcome = maskc("doctor", "--json")
    assert (outcome.status, outcome.json["ok"], failures(outcome)) == (0, True, {})


@pytest.mark.parametrize(
    "program", [name if "qemu" in name else pytest.param(name, marks=pytest.mark.long) for name in TOOLS]
)
def test_a_missing_tool_stops_just_the_commands_that_the_doctor_names(maskc, without, request, program):
    assert maskc("build", GADGET, "-o", "built").status == 0
    without(program)
    outcome = maskc("doctor")
    assert (outcome.status, f"apt-get install {TOOLS[program]};" in outcome.out) == (1, True)
    ((name, tool),) = failures(maskc("doctor", "--json")).items()
    assert name == program
    for command, line in COMMANDS.items():
        if {command, line.split()[0]} & set(tool["needed_by"]):
            outcome = maskc(*line.split())
            assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1), command
            assert f"install {TOOLS[program]} (see 'maskc doctor')" in outcome.err
        elif command == "build" or request.config.getoption("--long"):
            assert maskc(*line.split()).status == 0, command


def test_the_source_is_proved_without_any_tool(maskc, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert maskc("verify", GADGET, "--source-only").status == 0


@pytest.mark.parametrize(
    ("program", "script", "problem"),
    [
        ("arm-none-eabi-gcc", "echo cannot execute cc1; exit 1", "cannot execute cc1"),
        ("qemu-system-arm", "echo QEMU emulator version 4.2.1", "4.2.1 does not have the machine mps2-an386"),
    ],
)
def test_a_tool_that_is_there_but_does_not_work(maskc, without, program, script, problem):
    stand_in = without(program)
    stand_in.write_text(f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    outcome = maskc("doctor", "--json")
    assert (outcome.status, outcome.json["ok"]) == (1, False)
    assert problem in failures(outcome)[program]["problem"]


def test_an_installation_without_its_compiler(maskc, monkeypatch):
    monkeypatch.setattr(programs, "MASKC_OPT", os.devnull)
    assert failures(maskc("doctor", "--json")).keys() == {"maskc-opt"}
    assert "see 'maskc doctor'" in maskc("build", GADGET, "-o", "out").err
