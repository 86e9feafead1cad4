"""Simulated traces of a few hand-written instructions, against distances that were worked out by hand."""

import numpy as np
import pytest

from firmware.handwritten import build, thumb, words
from maskc.binary.image import UnknownInstructionError
from maskc.errors import CheckFailedError, MaskcError
from maskc.leak.inputs import draw_inputs
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator
from maskc.leakage_model import read_model
from maskc.manifest import Argument, Manifest
from maskc.resources import MODELS
from maskc.sharing import combine, unpack

X = words("x", "inout", shares=2)
SHARES = 0x0000_00FF, 0x0F0F_0001  # 8 and 9 bits, and 15 apart
LOAD = "ldr r1, [r0]; ldr r2, [r0, #4]"
M4 = MODELS / "m4.toml"


def simulator_of(folder, body, model=None):
    build(folder, thumb(f"{body}; mov.w r0, #0; bx lr; nop"), [X])
    if model:
        (folder / "own.toml").write_text(f'format = 1\nname = "own"\n{model}')
    return Simulator(folder, folder / "own.toml" if model else M4)


def trace_of(folder, body, model=None):
    """For each instruction, the samples of each state."""
    simulator = simulator_of(folder, body, model)
    (trace,) = simulator.simulate(np.array([SHARES], np.uint32).view(np.uint8), np.zeros(1, np.uint64))
    steps = [{} for _ in range(simulator.instructions)]
    for sample, distance in enumerate(trace.tolist()):
        site = simulator.site(sample)
        steps[site.step].setdefault(site.state, []).append(distance)
    return steps


def without_read_ports(steps):
    return [{state: own for state, own in step.items() if not state.startswith("read_port")} for step in steps]


def test_loads_arithmetic_and_a_store(tmp_path):
    body = f"{LOAD}; eor.w r3, r1, r2, lsl #4; and.w r3, r2, r1; str r1, [r0, #4]"
    steps = without_read_ports(trace_of(tmp_path, body))
    # x lies at 0x60000000.
    assert steps[0] == {
        "latch_a": [2],
        "latch_b": [0],
        "load_latch": [8],
        "data_bus": [8],
        "address_bus": [2],
        "r1": [8],
    }
    assert steps[1] == {
        "latch_a": [0],
        "latch_b": [0],
        "load_latch": [15],
        "data_bus": [15],
        "address_bus": [1],
        "r2": [9],
    }
    # The shifter gives 0xF0F00010, and the result is 0xF0F000EF.
    assert steps[2] == {"latch_a": [10], "latch_b": [9], "shifter": [9], "alu_result": [15], "r3": [15]}
    assert steps[3] == {"latch_a": [15], "latch_b": [15], "alu_result": [14], "r3": [14]}
    assert steps[4] == {
        "latch_a": [11],
        "latch_b": [0],
        "store_latch": [8],
        "data_bus": [15],
        "address_bus": [0],
        "memory": [15],
    }


@pytest.mark.parametrize(
    ("body", "state", "distances"),
    [
        ("ldrb r1, [r0, #6]", "load_latch", [9]),
        ("ldrb r1, [r0, #6]", "r1", [4]),
        ("ldr r1, [r0]; strb r1, [r0, #5]", "memory", [8]),
        ("ldr r1, [r0]; strb r1, [r0, #5]", "data_bus", [23]),  # 0xFF against 0x0F0FFF01
        ("ldr r1, [r0]; strb r1, [r0, #5]", "store_latch", [8]),
        ("ldr r1, [r0]; ldr r1, [r0, #4]", "latch_b", [8]),  # the old value of the destination
        ("mov.w r3, #1; ldr.w r1, [r0, r3, lsl #2]", "load_latch", [9]),
        ("ldr r1, [r0, #4]!", "r0", [1]),
        ("ldr r1, [r0], #4", "load_latch", [8]),
        (f"{LOAD}; mov.w r3, r1; movw r2, #1", "latch_b", [15]),
        (f"{LOAD}; add.w r3, r1, #0; ubfx r2, r1, #0, #4", "latch_a", [15, 0, 15]),  # in either order
        (f"{LOAD}; cmp r1, #0; teq r2, #0", "flags", [15]),
        (f"{LOAD}; eors r1, r3; eors r2, r3", "flags", [15]),
        (f"{LOAD}; movs r3, r1; movs r3, r2", "flags", [15]),
        (f"{LOAD}; mul r3, r1, r1; mul r3, r2, r1", "multiplier_a", [15]),
        (f"{LOAD}; ror.w r3, r1, #4; asr.w r3, r3, #28", "shifter", [24]),  # 0xF000000F, then all ones
        (f"{LOAD}; mov.w r3, r1; and.w r3, r3, #7; mov.w r3, r2", "latch_b", [15]),  # an immediate clears nothing
    ],
)
def test_the_last_instruction(tmp_path, body, state, distances):
    assert trace_of(tmp_path, body)[-3][state] == distances


@pytest.mark.parametrize(
    ("body", "distances"),
    [
        ("lsrs r3, r1, #2; tst r4, r4; lsrs r3, r2, #2", {"N, Z": [1], "C": [1]}),
        ("lsrs r3, r1, #1; ands r4, r4; lsrs r3, r2, #1", {"N, Z": [1], "C": [0]}),
        ("lsls r3, r2, #3; adds r3, r3, r3; lsrs r4, r4, #1; cmn r4, r4", {"N, Z": [0], "C": [0], "V": [1]}),
        ("cmp r1, r1; tst r4, r4; negs r3, r1", {"N, Z": [2], "C": [1], "V": [0]}),
        ("mov.w r4, #1; lsrs r1, r4", {"N, Z": [0], "C": [1]}),
        ("tst r1, #0x80000000", {"N, Z": [1], "C": [1]}),
        ("cmp r1, r1; muls r1, r2, r1", {"N, Z": [2]}),
    ],
)
def test_the_real_flags_of_the_last_instruction(tmp_path, body, distances):
    last = trace_of(tmp_path, f"{LOAD}; {body}")[-3]
    assert {state[7:-1]: samples for state, samples in last.items() if state.startswith("flags (")} == distances


def test_read_ports_get_stale_values_and_keep_nothing(tmp_path):
    body = f"{LOAD}; eor.w r1, r1, r2; eor.w r3, r2, r1; eor.w r3, r2, r1; nop; mov.w r3, r2"
    ports = [(step.get("read_port_a"), step.get("read_port_b")) for step in trace_of(tmp_path, body)]
    # The first `eor` reads r2 as it was before the load, and the second r1 as it was before the first.
    assert ports[:7] == [([2], None), ([0], None), ([10], [0]), ([15], [8]), ([0], [9]), (None, None), (None, [9])]


def test_a_call_does_not_inherit_the_flags_of_the_one_before(tmp_path):
    simulator = simulator_of(tmp_path, f"{LOAD}; tst r1, #1; cmp r1, r1")
    first, second = simulator.simulate(np.array([SHARES] * 2, np.uint32).view(np.uint8), np.zeros(2, np.uint64))
    assert first.tolist() == second.tolist()


def test_push_and_pop_move_one_word_after_the_other(tmp_path):
    *_, push, pop, _, _ = trace_of(tmp_path, f"{LOAD}; push {{r1, r2}}; pop {{r2, r3}}")
    assert (push["store_latch"], push["memory"]) == ([8, 15], [8, 9])
    assert (pop["load_latch"], pop["r2"], pop["r3"]) == ([15, 15], [15], [9])


def test_a_taken_branch_reads_the_operands_behind_it(tmp_path):
    steps = trace_of(tmp_path, f"{LOAD}; mov.w r3, r1; b 1f; mov.w r3, r2; 1:")
    assert steps[3] == {"latch_b": [15]}


def test_a_value_that_meets_a_state_leaves_it_alone(tmp_path):
    model = '[state.port]\nwritten_by = ["move.second"]\nmet_by = ["alu.first"]'
    steps = trace_of(tmp_path, f"{LOAD}; mov.w r3, r1; add.w r3, r2, #1; mov.w r3, r1", model)
    assert steps[:5] == [{}, {}, {"port": [8]}, {"port": [15]}, {"port": [0]}]


def test_neighbours(tmp_path):
    steps = trace_of(tmp_path, "ldr r2, [r0]; ldr r3, [r0, #4]; mov r12, r3", "[leaks]\nneighbours = true")
    assert steps[:3] == [{"r2 beside r3": [8]}, {"r3 beside r2": [15]}, {}]


def test_the_fill_follows_the_seed_and_is_not_traced(tmp_path):
    body = "push {r4, lr}; mov r4, r0; mov.w r1, #2; bl maskc_rng_fill; ldr r1, [r4, #4]; pop {r4, lr}"
    simulator = simulator_of(tmp_path, body)
    assert simulator.instructions == 9
    (word,) = (n for n in range(simulator.samples) if (simulator.site(n).step, simulator.site(n).state) == (5, "r1"))
    inputs, seeds = np.zeros((4000, 8), np.uint8), np.arange(4000, dtype=np.uint64) // 2
    distances = simulator.simulate(inputs, seeds)[:, word]
    assert (distances[::2] == distances[1::2]).all()
    assert (distances.mean(), distances.var()) == pytest.approx((16, 8), abs=0.7)
    assert (simulator.simulate(inputs, seeds, masks=False)[:, word] == 1).all()


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("mrs r1, apsr", UnknownInstructionError, "mrs"),
        ("ldr r1, [r1]", CheckFailedError, "faulted"),
        ("mov.w r0, #3; bx lr", CheckFailedError, "returned 3"),
        ("mov.w r1, #0x100000; bl maskc_rng_fill", CheckFailedError, "no aligned buffer"),
    ],
)
def test_what_cannot_be_simulated(tmp_path, body, error, message):
    with pytest.raises(error, match=message):
        simulator_of(tmp_path, body)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[leaks]\nregister = true", "unknown key 'register'"),
        ("[leaks]\nmemory = 1", "true or false"),
        ('[state.a]\nwritten_by = ["store.old"]', "'store' has no port 'old'"),
        ('[state.a]\nmet_by = "alu.first"', "expected a list"),
        ('[state.a]\nread_by = ["load.data"]', "'load.data' is no register operand"),
        ('[state.a]\nread_by = ["alu.first"]\nmet_by = []', "is a read port, and has no other list"),
        ("state = 3", r"\[state.NAME\] tables"),
        ("[", "cannot read the model"),
    ],
)
def test_a_bad_model(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(f'format = 1\nname = "bad"\n{text}')
    with pytest.raises(MaskcError, match=message):
        read_model(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("size", "kind"),
    [
        (1, {"encoding": "boolean", "bits": 5}),
        (8, {"encoding": "boolean", "bits": 64}),
        (2, {"encoding": "arithmetic", "modulus": 3329}),
        (8, {"encoding": "arithmetic", "modulus": 2**64}),
    ],
)
@pytest.mark.parametrize("options", [{}, {"masks": False}, {"repeat": True}], ids=str)
def test_the_inputs_share_the_fixed_secret(size, kind, options):
    x = Argument(name="x", direction="in", shares=3, count=3, element_bytes=size, stride_bytes=4 * size, **kind)
    manifest = Manifest(entry="f", order=2, arguments=(x, words("p", "in")))
    labels = np.arange(40, dtype=np.uint16) % 2
    inputs = draw_inputs(manifest, Settings(fixed=21, **options), labels, np.random.default_rng(0))
    sharings = [unpack(x, row[:-4].tobytes()) for row in inputs]
    secrets = [tuple(combine(x, rows)) for rows in sharings]
    assert set(secrets[::2]) == {(21, 21, 21)}
    assert len(set(secrets[1::2])) > 10
    assert max(max(row) for rows in sharings for row in rows) < x.limit
    assert any(any(rows[2]) for rows in sharings) == options.get("masks", True)
    assert all(len(set(row)) == 1 for rows in sharings for row in rows) == options.get("repeat", False)
    assert len({row[-4:].tobytes() for row in inputs}) == 1
