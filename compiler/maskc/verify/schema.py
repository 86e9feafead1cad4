"""The verdicts that `--mask-prove` and maskc-check write, as JSON. `maskc verify --json` shows them with more keys."""

from __future__ import annotations

from typing import Literal, NotRequired

from typing_extensions import TypedDict

Kind = Literal["proved", "undecided", "leak"]


class Location(TypedDict, total=False):
    """In a source, or else in a binary."""

    text: str
    file: str
    line: int
    column: int
    address: int


class HeldValue(TypedDict):
    value: str
    address: int  # of the instruction that put it there
    made_at: int


class Transition(TypedDict):
    state: str
    values: list[HeldValue]
    problem: NotRequired[str]
    cycles: NotRequired[int]  # for which interrupts may stay masked


_Shares = TypedDict("_Shares", {"from": list[str]}, total=False)


class Probe(Location, _Shares, total=False):
    kind: str
    meeting: Transition


class PublicInput(TypedDict):
    name: str
    value: int


class Witness(TypedDict):
    """The probes have different distributions under the two assignments."""

    probes: list[Probe]
    depends_on: list[str]
    allowed_shares: int
    first: dict[str, int]
    second: dict[str, int]
    public: list[int]
    public_inputs: NotRequired[list[PublicInput]]  # those that take the path of the probes


class Part(TypedDict):
    """The proof of one circuit."""

    verdict: Kind
    property: str
    place: Location
    decided_sets: int | float
    total_sets: int | float
    secure_up_to: int
    certificate_steps: NotRequired[int]  # if a certificate proved it, and not the search
    uniform_state: NotRequired[bool]  # if some probes were proved by the uniformity of a state
    cached: NotRequired[bool]
    recombines: NotRequired[bool]
    reason: NotRequired[str]
    runs: NotRequired[int]
    witness: NotRequired[Witness]
    stuck_at: NotRequired[list[Probe]]


class Proof(TypedDict):
    verdict: Kind
    parts: list[Part]


class ForBinary(TypedDict):
    narrow_widths: list[int]
    assumed_moduli: list[int]


class SourceProof(Proof):
    method: Literal["composition", "whole"]
    not_composed: NotRequired[str]
    declassified: list[Location]
    leaves_ignore_masks: NotRequired[bool]
    for_binary: ForBinary


class Fact(TypedDict):
    kind: Literal["declassifies", "converts"]
    address: int
    modulus: NotRequired[int]


class Obstacle(TypedDict):
    reason: str
    address: int


class FunctionProof(Proof):
    from_source: list[Fact]
    findings: list[Transition]
    leftovers: NotRequired[list[Transition]]  # for foreign code
    masks_interrupts: NotRequired[bool]  # for foreign code
    not_split_at: NotRequired[Location]  # for foreign code that was taken as one circuit
    obstacle: NotRequired[Obstacle]
    reason: NotRequired[str]


class BinaryProof(TypedDict):
    model: str
    entry: FunctionProof
    random_source: NotRequired[FunctionProof]
