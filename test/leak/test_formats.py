"""`maskc leak --from` on .npz and .trs files."""

import random
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trsfile
from trsfile import Header, SampleCoding, Trace
from trsfile.parametermap import TraceParameterMap, TraceSetParameterMap
from trsfile.traceparameter import ByteArrayParameter, ShortArrayParameter, StringParameter

from leak.welch import welch
from maskc.errors import MaskcError
from maskc.leak import stored
from maskc.leak.analysis import analyse
from maskc.leak.stored import StoredTraces

COUNT = 200
CHANCE = np.random.default_rng(0)
LABELS = CHANCE.permutation(np.arange(COUNT) < 120).astype(np.uint8)
QUIET = np.rint(CHANCE.normal(0, 10, (COUNT, 12))).astype(np.int16)
LEAKY = QUIET + np.outer(LABELS, 30 * (np.arange(12) == 7)).astype(np.int16)
TEXTS = CHANCE.integers(256, size=(COUNT, 16), dtype=np.uint8)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def trs(path, traces=LEAKY, coding=SampleCoding.SHORT, headers=None, **parameters):
    """Each parameter is a function of the trace's number."""
    with trsfile.open(path, "w", headers=headers) as file:
        for number, samples in enumerate(traces):
            own = TraceParameterMap()
            for name, value in parameters.items():
                own[name] = value(number)
            file.append(Trace(coding, samples, own))


def set_index(labels=LABELS):
    return {"TVLA:SET_INDEX": lambda n: ShortArrayParameter([int(labels[n])])}


def text(number):
    return ByteArrayParameter(TEXTS[number].tobytes())


def first_version(path, data, traces=LEAKY):
    """Written from the format's description, with a title in Latin-1 and a tag that trsfile does not know."""
    tags = [(0x41, COUNT, 4), (0x42, 12, 4), (0x43, 1, 1), (0x44, data.shape[1], 2), (0x45, 3, 1), (0x7E, 5, 1)]
    header = b"".join(bytes([tag, size]) + value.to_bytes(size, "little") for tag, value, size in tags) + b"\x5f\0"
    rows = (b"\xb5V " + own.tobytes() + row.astype(np.int8).tobytes() for own, row in zip(data, traces, strict=True))
    Path(path).write_bytes(header + b"".join(rows))


def random_set_first():
    sets = TraceSetParameterMap()
    sets["TVLA:SET0"], sets["TVLA:SET1"] = StringParameter("RANDOM"), StringParameter("FIXED")
    return {Header.TRACE_SET_PARAMETERS: sets}


SAVED = {
    "by name": (lambda: np.savez("a.npz", plaintexts=TEXTS, traces=LEAKY, labels=LABELS, key=TEXTS[0]), "a.npz"),
    "compressed": (lambda: np.savez_compressed("a.npz", traces=LEAKY / 7, labels=LABELS == 1), "a.npz"),
    "by position": (lambda: np.savez("a.npz", LEAKY, LABELS), "a.npz"),
    "other names": (lambda: np.savez("a.npz", Waves=LEAKY, textin=TEXTS, group=LABELS, n=np.arange(COUNT)), "a.npz"),
    "transposed": (lambda: np.savez_compressed("a.npz", traces=LEAKY.T.copy().T, labels=LABELS), "a.npz"),
    "big-endian, a column": (lambda: np.savez("a.npz", traces=LEAKY.astype(">f4"), labels=LABELS[:, None]), "a.npz"),
    "pickled notes": (lambda: np.savez("a.npz", traces=LEAKY, y=LABELS, notes={"a": Trap()}, scope="Lite"), "a.npz"),
    "two sets": (lambda: np.savez("a.npz", random_traces=LEAKY[LABELS == 1], fixed=LEAKY[LABELS == 0]), "a.npz"),
    "chosen": (lambda: np.savez("a.npz", em=LEAKY, p=QUIET, s=LABELS, t=1 - LABELS), "a.npz:em --labels a.npz:s"),
    "labels beside": (lambda: (np.savez("a.npz", LEAKY), np.save("a_labels.npy", LABELS)), "a.npz"),
    "labels in a .npz": (lambda: (np.save("a.npy", LEAKY), np.savez("b.npz", LABELS)), "a.npy --labels b.npz"),
    "a colon in a name": (lambda: (np.savez("a", LEAKY, LABELS), Path("a.npz").rename("a.npz:1")), "a.npz:1"),
    "TVLA": (lambda: trs("a.trs", INPUT=text, **set_index()), "a.trs"),
    "floats": (lambda: trs("A.TRS", LEAKY / 8, SampleCoding.FLOAT, **set_index(), INPUT=text), "A.TRS"),
    "the random set first": (lambda: trs("a.trs", headers=random_set_first(), **set_index(1 - LABELS)), "a.trs"),
    "a chosen parameter": (lambda: trs("a.trs", **set_index()), "a.trs --labels a.trs:TVLA:SET_INDEX"),
    "no parameter": (lambda: (trs("a.trs", coding=SampleCoding.INT), np.save("labels.npy", LABELS)), "a.trs"),
    "one byte of data": (lambda: first_version("a.trs", LABELS[:, None]), "a.trs"),
    "a byte of the data": (
        lambda: first_version("a.trs", np.c_[TEXTS, LABELS]),
        "a.trs --labels a.trs:LEGACY_DATA[16]",
    ),
}


@pytest.mark.parametrize(("save", "words"), SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gets_welchs_t(maskc, monkeypatch, save, words):
    monkeypatch.setattr(stored, "_CHUNK_SAMPLES", 12 * 33)
    save()
    outcome = maskc("leak", "--from", *words.split(), "--json")
    assert (outcome.status, outcome.json["set_sizes"]) == (1, {"fixed": 80, "random": 120})
    worst = outcome.json["worst"][0]
    assert (worst["sample"], worst["t"]) == (7, pytest.approx(welch(LEAKY, LABELS)[7], rel=1e-3))
    assert not Path("unpickled").exists()


def test_a_control_in_the_same_file_or_in_one_like_it(maskc):
    np.savez("a.npz", traces=QUIET, labels=LABELS, off=LEAKY[::-1], off_labels=LABELS[::-1], unlabelled=LEAKY)
    assert maskc("leak", "--from", "a.npz").status == 3
    outcome = maskc("leak", "--from", "a.npz", "--control", "a.npz:off")
    assert (outcome.status, "the labels are those of a.npz:labels" in outcome.out) == (0, True)
    assert "both would take their labels from" in maskc("leak", "--from", "a.npz", "--control", "a.npz:unlabelled").err

    first_version("on.trs", np.c_[LABELS, TEXTS], QUIET)
    first_version("off.trs", np.c_[LABELS[::-1], TEXTS], LEAKY[::-1])
    assert maskc("leak", "--from", "on.trs", "--labels", "on.trs:LEGACY_DATA[0]", "--control", "off.trs").status == 0


def edited(name, edit):
    np.savez("a.npz", traces=LEAKY, labels=LABELS) if name == "a.npz" else trs(name, **set_index())
    Path(name).write_bytes(edit(Path(name).read_bytes()))


BAD = {
    "no arrays": (lambda: zipfile.ZipFile("a.npz", "w").close(), "a.npz", "holds no array"),
    "an empty .npz": (lambda: Path("a.npz").touch(), "a.npz", "cannot read this .npz file: it is cut short"),
    "half a .npz": (lambda: edited("a.npz", lambda data: data[:3000]), "a.npz", "it is cut short"),
    "a flipped bit": (lambda: edited("a.npz", lambda d: d[:999] + bytes([d[999] ^ 1]) + d[1000:]), "a.npz", "Bad CRC"),
    "two candidates": (lambda: np.savez("a.npz", LEAKY, TEXTS, LABELS), "a.npz", "holds the traces; name it"),
    "two labels": (lambda: np.savez("a.npz", LEAKY, LABELS, LABELS), "a.npz", "'arr_2' (200,) holds the labels"),
    "no labels": (lambda: np.savez("a.npz", LEAKY), "a.npz", "have no labels"),
    "few labels": (lambda: np.savez("a.npz", traces=LEAKY, labels=LABELS[1:]), "a.npz", "a.npz:labels: error: 200"),
    "ragged": (lambda: np.savez("a.npz", traces=np.array([Trap()] * 9)), "a.npz", "pickled Python objects"),
    "unequal sets": (lambda: np.savez("a.npz", fixed=LEAKY, random=TEXTS), "a.npz", "(200, 12) and (200, 16)"),
    "a number": (lambda: np.savez("a.npz", traces=5, labels=LABELS), "a.npz", "of shape (traces, samples)"),
    "misspelt": (lambda: np.savez("a.npz", traces=LEAKY), "a.npz:trace", "did you mean 'traces'"),
    "missing": (lambda: None, "a.npz:traces", "a.npz: error: cannot read the file"),
    "another format": (lambda: Path("a.csv").write_text("1,2\n"), "a.csv", "nor a .npz or .trs file"),
    "an empty .trs": (lambda: Path("a.trs").touch(), "a.trs", "its header is damaged"),
    "text": (lambda: Path("a.trs").write_text("<Trans/>\n" * 99), "a.trs", "or it is no trace set"),
    "half a .trs": (lambda: edited("a.trs", lambda data: data[:-5]), "a.trs", "as after an interrupted capture"),
    "only texts": (lambda: trs("a.trs", INPUT=text), "a.trs", "--labels a.trs:NAME"),
    "a third set": (lambda: trs("a.trs", **set_index(2 * LABELS)), "a.trs", "a label must be 0 for fixed or 1"),
    "no such byte": (lambda: trs("a.trs", INPUT=text), "a.trs --labels a.trs:INPUT[16]", "has no column 16"),
}


@pytest.mark.parametrize(("save", "words", "message"), BAD.values(), ids=BAD)
def test_a_bad_file_gets_one_error(maskc, save, words, message):
    save()
    outcome = maskc("leak", "--from", *words.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.trs"])
def test_damage_gives_no_traceback(tmp_path, request, name):
    path, chance, refused = tmp_path / name, random.Random(0), 0
    np.savez_compressed(path, traces=LEAKY, labels=LABELS) if name == "a.npz" else trs(path, **set_index())
    whole = path.read_bytes()
    for _ in range(5000 if request.config.getoption("--long") else 100):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(-150 * (name == "a.npz"), 80)] = chance.choice([0, 1, 255, chance.randrange(256)])
        path.write_bytes(damaged)
        try:
            analyse(StoredTraces(path))
        except MaskcError:
            refused += 1
    assert refused > 30


def test_memory_does_not_grow_with_a_compressed_file(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_CHUNK_SAMPLES", 1 << 14)
    traces = np.tile(QUIET.astype(float), (400, 1))
    np.savez_compressed(tmp_path / "a.npz", traces, np.tile(LABELS, 400))
    tracemalloc.start()
    analyse(StoredTraces(tmp_path / "a.npz"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < traces.nbytes / 4
