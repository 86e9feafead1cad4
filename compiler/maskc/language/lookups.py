"""A constant table at a secret index, as a circuit: no address depends on the secret."""

from __future__ import annotations

from collections.abc import Sequence

from maskc.circuits import circuit_of
from maskc.circuits.builder import variables
from maskc.circuits.linear import Span, canonical_basis, transpose
from maskc.language.bindings import mask
from maskc.language.locations import refusal
from maskc.language.secret import Secret
from maskc.language.shares import Shares
from maskc.language.types import UInt

MAX_INDEX_BITS = 8


def look_up(values: Sequence[int], index: Secret) -> Secret:
    """The result is as wide as the largest entry."""
    if index.bits > MAX_INDEX_BITS:
        raise refusal(
            f"a secret index has at most {MAX_INDEX_BITS} bits, not {index.bits}; "
            "write index[start:stop], or compute the function"
        )
    if len(values) < index.modulus:
        raise refusal(
            f"this index has {index.modulus:,} values, but the table has {len(values):,} entries; "
            "write index[start:stop], or lengthen the table"
        )
    entries = (*values[: index.modulus], *[0] * ((1 << index.bits) - index.modulus))
    width = max(max(values).bit_length(), 1)
    # Tables with redundant bits, such as those that hold an S-box and a linear layer, come down to one table.
    columns = transpose([entry ^ entries[0] for entry in entries], width)
    basis, bits = Span(canonical_basis(columns)), Span(variables(index.bits))
    if all(column in bits for column in columns):
        core, basis = index.integer(), bits
    elif len(basis) < width:
        core = _substitute(tuple(transpose(basis.basis, len(entries))), index.integer())
    else:
        return _substitute(entries, index.integer())
    linear = core.parities([basis.reduce(column)[1] for column in columns])
    return linear ^ entries[0] if entries[0] else linear


def _substitute(entries: tuple[int, ...], index: Secret) -> Secret:
    circuit = circuit_of(entries)
    gates = tuple(int(number) for gate in circuit.gates for number in gate)
    type_ = UInt(len(circuit.outputs))
    return Secret(Shares.emit(mask.SubstituteOp, type_, index.node, entries, gates, circuit.outputs))


def look_up_planes(values: Sequence[int], planes: Sequence[Secret]) -> list[Secret]:
    """Plane i holds bit i of an index in each lane, and so does each plane of the result."""
    if not isinstance(planes, Sequence) or not all(isinstance(plane, Secret) for plane in planes):
        raise refusal("bitsliced() takes a list of secrets, one for each bit of the index")
    if not 1 <= len(planes) <= MAX_INDEX_BITS or len(values) != 1 << len(planes):
        raise refusal(
            f"bitsliced() takes k planes for a table of 2^k entries, with k from 1 to {MAX_INDEX_BITS}, "
            f"but got {len(planes)} planes for {len(values):,} entries"
        )
    if any(not isinstance(plane.type, UInt) or plane.type != planes[0].type for plane in planes):
        raise refusal("the planes of bitsliced() are integers of one width; resize() them")
    circuit, wires = circuit_of(tuple(values)), [Secret(0, planes[0].type), *planes]

    def read(edge: int) -> Secret:
        return ~wires[edge // 2] if edge % 2 else wires[edge // 2]

    for is_and, lhs, rhs in circuit.gates:
        wires.append(read(lhs) & read(rhs) if is_and else read(lhs) ^ read(rhs))
    return [read(edge) for edge in circuit.outputs]
