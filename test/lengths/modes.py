"""Three modes over a run-time length, each with a reference that shares no code with it."""

import hashlib
from typing import Annotated

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    FailedCall,
    Int,
    Public,
    Secret,
    UInt,
    Variable,
    array,
    declassify,
    gadget,
    loop,
    require,
    select,
    when,
)
from maskc.gadgets.keccak import keccak_f1600

ROUNDS, RATE = 4, 136

Keys = Annotated[Array[Secret], ArrayOf(UInt(32), ROUNDS)]
Message = Annotated[Array[Int], ArrayOf(Public(8), "n")]
Secrets = Annotated[Array[Secret], ArrayOf(UInt(8), "n")]
Result = Annotated[Array[Secret], ArrayOf(UInt(8), "n", "out")]


@gadget(claims=PINI)
def _simon(block: Annotated[Array[Secret], ArrayOf(UInt(8), 8, "out")], keys: Keys, nonce: Int, counter: Int) -> None:
    x, y = Variable(Secret(nonce, UInt(32))), Variable(Secret(counter, UInt(32)))
    for i in loop(ROUNDS):
        left = x.value
        x.value, y.value = y.value ^ (left.rotl(1) & left.rotl(8)) ^ left.rotl(2) ^ keys[i], left
    block.packed(32)[0], block.packed(32)[1] = x.value, y.value


@gadget(claims=PINI)
def _add(y: Result, stream: Secrets, message: Message, n: Int) -> None:
    for i in loop(n):
        y[i] = stream[i] ^ message[i]


def plain_ctr(keys, nonce, message):
    def rotated(word, amount):
        return (word << amount | word >> 32 - amount) % 2**32

    stream = b""
    while len(stream) < len(message):
        x, y = nonce, len(stream) // 8
        for key in keys:
            x, y = y ^ rotated(x, 1) & rotated(x, 8) ^ rotated(x, 2) ^ key, x
        stream += x.to_bytes(4, "little") + y.to_bytes(4, "little")
    return [a ^ b for a, b in zip(message, stream, strict=False)]


@gadget(claims=PINI, reference=plain_ctr)
def ctr(y: Result, keys: Keys, nonce: Int, message: Message, n: Int) -> None:
    stream = array(UInt(8), 8)
    for i in loop(n >> 3):
        _simon(stream, keys, nonce, i)
        _add(y[8 * i : 8 * i + 8], stream, message[8 * i : 8 * i + 8], 8)
    _simon(stream, keys, nonce, n >> 3)
    _add(y[n & ~7 :], stream, message[n & ~7 :], n & 7)


@gadget(claims=PINI, reference=lambda message: hashlib.sha3_256(bytes(message)).digest())
def sha3(digest: Annotated[Array[Secret], ArrayOf(Bool(8), 32, "out")], message: Secrets, n: Int) -> None:
    state = array(Bool(8), 200, Secret)
    for start in loop(0, n + 1, RATE):
        count = select(n - start < RATE, n - start, RATE)
        for i in loop(count):
            state[i] ^= message[start + i]
        with when(count < RATE):
            state[count] ^= 0x06
            state[RATE - 1] ^= 0x80
        keccak_f1600(state)
    for i in loop(32):
        digest[i] = state[i]


def plain_release(secret, tag, message):
    if secret != tag:
        raise FailedCall(-3)
    return message


def matching_tags(chance):
    tag = [chance.randrange(256) for _ in range(chance.randrange(20))]
    return {"secret": tag, "tag": tag}


@gadget(claims=PINI, reference=plain_release, sample=matching_tags)
def release(
    y: Annotated[Array[Int], ArrayOf(Public(8), "n", "out")],
    secret: Annotated[Array[Secret], ArrayOf(UInt(8), "t")],
    tag: Annotated[Array[Int], ArrayOf(Public(8), "t")],
    t: Int,
    message: Message,
    n: Int,
) -> None:
    """Copies the message first, so that only the wipe keeps it from a caller with a wrong tag."""
    for i in loop(n):
        y[i] = message[i]
    difference = Variable(Secret(0, UInt(8)))
    for i in loop(t):
        difference.value |= secret[i] ^ tag[i]
    require(declassify(difference.value == 0), -3)
