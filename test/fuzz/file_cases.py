"""Mutants of project, sweep and model files and of manifests, and what the commands may do with them."""

import json
import random
import shutil
from functools import cache

from fuzz.mutation import NUMBERS, Mutator
from maskc.build.program import Program
from maskc.build.project import options_for
from maskc.errors import MaskcError
from maskc.leakage_model import install_model, read_model
from maskc.resources import MODELS
from maskc.sweep.grid import Axes
from maskc.sweep.plan import plan
from support.files import ROOT

EXAMPLES = ROOT / "examples"

KINDS = {
    "key": r"\b[a-z_]+(?= *=)",
    "header": r"(?m:^\[\[?[\w.]+\]\]?)",
    "value": r"\"[^\"\n]*\"|'[^'\n]*'|\[[^\[\]\n]*\]|\{[^{}\n]*\}|\btrue\b|\bfalse\b|\bnan\b|\d+\.\d+|\d+-\d+-\d+",
    "number": r"-?\b\d+\b",
}
ODD = ['"" [] {} [1, "a"] [0.5] {a = 1} 1.5 nan 1979-05-27 true "\\u0000" "\\u0000.py" "\\u0000.toml" "." "x.py" "é"']
PROJECTS = [
    'format = 1\nsource = "a2b.one_hot"\norder = 2\nharden = "m4"\nboard = "stm32f4-discovery"\nentry = "f"\n'
    "allow_insecure = false\n[parameters]\nbits = 4\nchunk = [2, 2]\ncount = 2\n",
    'source = "chi.mlir"\nreference = "reference.py:chi"\nbackend = "c"\n',
    'source = "apply"\nparameters = {table = [1, 0, 3, 2]}\n',
    'source = "secmul"\n[parameters]\nq = 3329\n',
    'source = "b2a"\n[parameters]\nbits = 4\ncount = 3\n',
]
SWEEPS = [
    'order = 1\n[parameters]\ncount = 2\n[sweep]\nsources = ["secand", "chi.mlir"]\norders = "1-2"\nharden = ["m4"]\n'
    'rng_cycles = "24mhz"\nleak = true\ntraces = 200\nproperty = "ni"\nmodel = "m4"\nsource_only = false\n'
    "time_limit = 1.5\nmemory_limit = 64\n[sweep.parameters]\nbits = [4, 8]\n",
    *(path.read_text() for path in sorted(EXAMPLES.glob("papers/*.toml"))),
]
VALUES = [*NUMBERS, 10**400, None, True, 1.5, "", "x", "\0", "\ud800", "a b.py:f", "../x", [], [1], [{}], {}, {"a": []}]
VALUES += ["in", "out", "inout", "boolean", "arithmetic", "public", "c", "m4", "none", "secand", "maskc_rng_fill"]


def _models():
    return [path.read_text().replace(f'"{path.stem}"', '"mine"') for path in sorted(MODELS.glob("*.toml"))]


@cache
def _mutator():
    mutator = Mutator(KINDS, [*PROJECTS, *SWEEPS, *_models()], ODD)
    mutator.known["number"] += ["1.5", '"x"', "true", "[1]", "inf", "{}"]
    mutator.known["value"] += ["0", "-1", "7"]
    return mutator


def _tries(texts, read, seed, folder):
    """Returns whether the mutant was accepted. Any exception but maskc's own error is a fault, and gets the text."""
    chance = random.Random(seed)
    text = _mutator()(chance.choice(texts), chance)
    shutil.copytree(EXAMPLES / "chi", folder, dirs_exist_ok=True)
    (folder / "mutant.toml").write_bytes(text.encode())
    try:
        read(folder / "mutant.toml")
    except Exception as error:
        if isinstance(error, MaskcError) and "fault of maskc" not in error.message:
            return False
        error.add_note(f"seed {seed}:\n{text}")
        raise
    return True


def fuzz_project(seed, folder):
    return _tries(PROJECTS, lambda path: Program.of(options_for(str(path), {})), seed, folder)


def fuzz_sweep(seed, folder):
    return _tries(SWEEPS, lambda path: plan([str(path)], Axes()), seed, folder)


def fuzz_model(seed, folder):
    def read(path):
        """By the compiler and by the simulator."""
        try:
            install_model(path, folder)
        finally:
            read_model(path)

    return _tries(_models(), read, seed, folder)


def mutant_manifest(text, seed):
    chance, manifest = random.Random(seed), json.loads(text)
    part = chance.choice([manifest, manifest, manifest["parameters"], *manifest["arguments"]])
    key = chance.choice(sorted(part))
    match chance.choice(["value"] * 6 + ["drop", "add", "arguments", "text"]):
        case "value":
            alike = [value for value in VALUES if type(value) is type(part[key])]
            part[key] = chance.choice(alike if alike and chance.random() < 0.7 else VALUES)
        case "drop":
            del part[key]
        case "add":
            part[chance.choice(["below", "kept", "modulus", "bits", "other"])] = chance.choice(VALUES)
        case "arguments":
            manifest["arguments"] = chance.sample(manifest["arguments"], chance.randint(0, len(manifest["arguments"])))
        case "text":
            return _mutator().noise(text, chance)
    return json.dumps(manifest)
