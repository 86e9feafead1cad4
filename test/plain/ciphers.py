"""Block ciphers in several natural styles. Each takes a key and a block `x` as bytes, and writes `y`."""

from functools import reduce
from operator import xor
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Secret, UInt, Variable, array, concat, gadget, loop, select, table, when
from maskc.gadgets.ciphers.aes_reference import RCON, SBOX


def bytes_(length, direction="in"):
    return Annotated[Array[Secret], ArrayOf(UInt(8), length, direction)]


Block, Output, State, RoundKeys = bytes_(16), bytes_(16, "out"), bytes_(16, "inout"), bytes_(176)
SHIFT = [(i + 4 * (i % 4)) % 16 for i in range(16)]


def times(a, b, polynomial=0x11B):
    product = 0
    for bit in range(8):
        product ^= a * (b >> bit & 1)
        a = a << 1 ^ (a >> 7) * polynomial
    return product


def copy(to, source):
    for i in loop(len(to)):
        to[i] = source[i]


# AES with a gadget for each step, loops throughout, and the last round apart.


@gadget()
def sub_bytes(s: State) -> None:
    for r in loop(4):
        for c in loop(4):
            s[r + 4 * c] = table(SBOX)[s[r + 4 * c]]


@gadget()
def shift_rows(s: State) -> None:
    old = array(UInt(8), 16)
    copy(old, s)
    for i in loop(16):
        s[i] = old[table(SHIFT)[i]]


@gadget()
def mix_columns(s: State) -> None:
    def double(b):
        return select(b & 0x80 != 0, b << 1 ^ 0x1B, b << 1)

    for c in loop(0, 16, 4):
        a = [s[c + r] for r in range(4)]
        for r in range(4):
            s[c + r] = a[r] ^ reduce(xor, a) ^ double(a[r] ^ a[(r + 1) % 4])


@gadget()
def add_round_key(s: State, key: Block) -> None:
    for i in loop(16):
        s[i] ^= key[i]


@gadget(claims=PINI)
def aes_by_steps(y: Output, w: RoundKeys, x: Block) -> None:
    s = array(UInt(8), 16)
    copy(s, x)
    add_round_key(s, w[:16])
    for i in loop(1, 10):
        sub_bytes(s)
        shift_rows(s)
        mix_columns(s)
        add_round_key(s, w[16 * i : 16 * i + 16])
    sub_bytes(s)
    shift_rows(s)
    add_round_key(s, w[160:])
    copy(y, s)


@gadget(claims=PINI)
def aes_by_rows(y: Output, key: Block, x: Block) -> None:
    """A matrix of Variables, products from tables, and each round key made when it is needed."""
    s = [[Variable(x[r + 4 * c] ^ key[r + 4 * c]) for c in range(4)] for r in range(4)]
    k = [[Variable(key[r + 4 * c]) for c in range(4)] for r in range(4)]
    two, three = (table([times(b, factor) for b in range(256)]) for factor in (2, 3))
    for i in loop(10):
        t = [[table(SBOX)[s[r][(c + r) % 4].value] for c in range(4)] for r in range(4)]
        for r in range(4):
            for c in range(4):
                s[r][c].value = t[r][c]
        with when(i < 9):
            for r in range(4):
                for c in range(4):
                    s[r][c].value = two[t[r][c]] ^ three[t[r - 3][c]] ^ t[r - 2][c] ^ t[r - 1][c]
        temp = [table(SBOX)[k[r - 3][3].value] for r in range(4)]
        temp[0] ^= table(RCON)[i]
        for r in range(4):
            for c in range(4):
                k[r][c].value ^= k[r][c - 1].value if c else temp[r]
                s[r][c].value ^= k[r][c].value
    for i in range(16):
        y[i] = s[i % 4][i // 4].value


@gadget(claims=PINI)
def aes_by_columns(y: Output, w: RoundKeys, x: Block) -> None:
    """A word for each column, in the output array."""
    s, keys = y.packed(32), w.packed(32)

    def substituted():
        return [concat(*(table(SBOX)[s[(c + r) % 4].split(8)[r]] for r in range(4))) for c in range(4)]

    for c in loop(4):
        s[c] = x.packed(32)[c] ^ keys[c]
    for i in loop(1, 10):
        for c, a in enumerate(substituted()):
            t = a ^ a.rotr(8)
            s[c] = (t & 0x7F7F7F7F) << 1 ^ (t >> 7 & 0x01010101) * 0x1B ^ a.rotr(8) ^ t.rotr(16) ^ keys[4 * i + c]
    for c, a in enumerate(substituted()):
        s[c] = a ^ keys[40 + c]


@gadget(claims=PINI)
def aes_in_place(y: bytes_(32, "out"), w: RoundKeys, x: bytes_(32)) -> None:
    """One block after the other, each in its own part of the output."""
    for start in loop(0, 32, 16):
        s = y[start : start + 16]
        for i in loop(16):
            s[i] = x[start + i] ^ w[i]
        for number in loop(1, 11):
            for i, byte in enumerate([table(SBOX)[s[j]] for j in SHIFT]):
                s[i] = byte
            with when(number < 10):
                mix_columns(s)
            for i in loop(16):
                s[i] ^= w[16 * number + i]


@gadget(claims=PINI)
def aes_by_tables(y: Output, w: RoundKeys, x: Block) -> None:
    """With four tables of words that hold both SubBytes and MixColumns."""
    factors = 2, 1, 1, 3
    tables = [table([sum(times(b, factors[i - r]) << 8 * i for i in range(4)) for b in SBOX]) for r in range(4)]
    s = [Variable(x.packed(32)[c] ^ w.packed(32)[c]) for c in range(4)]
    for i in loop(1, 10):
        t = [reduce(xor, (tables[r][s[(c + r) % 4].value.split(8)[r]] for r in range(4))) for c in range(4)]
        for c in range(4):
            s[c].value = t[c] ^ w.packed(32)[4 * i + c]
    for i in range(16):
        y[i] = table(SBOX)[s[SHIFT[i] // 4].value.split(8)[i % 4]] ^ w[160 + i]


@gadget(claims=PINI)
def aes_inverse(y: bytes_(32, "out"), w: RoundKeys, x: bytes_(32)) -> None:
    """Algorithm 3 of FIPS 197, on two blocks."""

    def product(b, factor):
        doubled = b << 1 ^ -(b >> 7) & 0x1B
        return b if factor == 1 else product(doubled, factor // 2) ^ (b if factor % 2 else 0)

    s, t = array(UInt(8), 32), array(UInt(8), 32)
    for i in loop(32):
        s[i] = x[i] ^ w[160 + (i & 15)]
    for done in loop(10):
        for i in loop(32):
            t[(i & 16) + table(SHIFT)[i & 15]] = table([SBOX.index(b) for b in range(256)])[s[i]]
        for i in loop(32):
            s[i] = t[i] ^ w[16 * (9 - done) + (i & 15)]
        with when(done < 9):
            for c in loop(0, 32, 4):
                a = [s[c + r] for r in range(4)]
                for r in range(4):
                    s[c + r] = reduce(xor, (product(a[(r + j) % 4], f) for j, f in enumerate((14, 11, 13, 9))))
    copy(y, s)


def big_endian(parts):
    return concat(*reversed(list(parts)))


def store_big_endian(y, parts):
    for i, byte in enumerate(byte for part in parts for byte in reversed(part.split(8))):
        y[i] = byte


def nibbles(digits):
    return table([int(digit, 16) for digit in digits])


@gadget(claims=PINI)
def present(y: bytes_(8, "out"), key: bytes_(10), x: bytes_(8)) -> None:
    box = nibbles("c56b90ad3ef84712")
    s, high, low = Variable(big_endian(x)), Variable(big_endian(key[:8])), Variable(big_endian(key[8:]))
    for i in loop(1, 32):
        bits = concat(*(box[nibble] for nibble in (s.value ^ high.value).split(4))).split(1)
        s.value = concat(*(bits[4 * j % 63 if j < 63 else 63] for j in range(64)))
        k = low.value.split(1) + high.value.split(1)
        k = k[19:] + k[:19]
        k[76:] = box[concat(*k[76:])].split(1)
        k[15:20] = (concat(*k[15:20]) ^ i).split(1)
        high.value, low.value = concat(*k[16:]), concat(*k[:16])
    store_big_endian(y, [s.value ^ high.value])


def round_constants(count):
    """Those of GIFT and SKINNY."""
    constants = [1]
    while len(constants) < count:
        constants.append(constants[-1] << 1 & 63 | (constants[-1] >> 5 ^ constants[-1] >> 4 ^ 1) & 1)
    return table(constants)


@gadget(claims=PINI)
def gift(y: bytes_(8, "out"), key: Block, x: bytes_(8)) -> None:
    """GIFT-64, on an array of bits."""
    s, t, k = array(UInt(1), 64), array(UInt(1), 64), array(UInt(16), 8)
    for i, bit in enumerate(big_endian(x).split(1)):
        s[i] = bit
    for i in range(8):
        k[i] = concat(key[15 - 2 * i], key[14 - 2 * i])
    places = table([4 * (i // 16) + 16 * ((3 * (i % 16 // 4) + i % 4) % 4) + i % 4 for i in range(64)])
    for number in loop(28):
        for i in loop(0, 64, 4):
            for j, bit in enumerate(nibbles("1a4c6f392db7508e")[concat(*s[i : i + 4])].split(1)):
                t[places[i + j]] = bit
        copy(s, t)
        for i in loop(16):
            s[4 * i] ^= (k[0] >> i)[0]
            s[4 * i + 1] ^= (k[1] >> i)[0]
        for i in range(6):
            s[4 * i + 3] ^= round_constants(28)[number] >> i
        s[63] = ~s[63]
        for i, word in enumerate([*k[2:], k[0].rotr(12), k[1].rotr(2)]):
            k[i] = word
    store_big_endian(y, [concat(*s)])


def skinny_sbox(x):
    for step in range(4):
        x ^= ~((x >> 1 | x) >> 2) & 0x11
        order = (5, 3, 0, 4, 6, 7, 1, 2) if step < 3 else (0, 2, 1, 3, 4, 5, 6, 7)
        x = sum((x >> old & 1) << new for new, old in enumerate(order))
    return x


@gadget(claims=PINI)
def skinny(y: Output, key: Block, x: Block) -> None:
    """SKINNY-128-128."""
    s, tweakey = array(UInt(8), 16), array(UInt(8), 16)
    copy(s, x)
    copy(tweakey, key)
    for number in loop(40):
        for i in loop(16):
            s[i] = table([skinny_sbox(b) for b in range(256)])[s[i]]
        constant = round_constants(40)[number]
        s[0] ^= constant & 15
        s[4] ^= constant >> 4
        s[8] ^= 2
        for i in loop(8):
            s[i] ^= tweakey[i]
        for i, cell in enumerate([tweakey[j] for j in (9, 15, 8, 13, 10, 14, 12, 11, *range(8))]):
            tweakey[i] = cell
        t = [s[i // 4 * 4 + (i - i // 4) % 4] for i in range(16)]
        for c in range(4):
            a = t[c::4]
            s[c], s[4 + c], s[8 + c], s[12 + c] = a[0] ^ a[2] ^ a[3], a[0], a[1] ^ a[2], a[0] ^ a[2]
    copy(y, s)


def sm4_sbox():
    def affine(b):
        return sum((b & (0xA7A7 >> 8 - i)).bit_count() % 2 << i for i in range(8)) ^ 0xD3

    powers = [1]
    while len(powers) < 255:
        powers.append(times(powers[-1], 2, 0x1F5))
    return [affine(affine(b) and powers[-powers.index(affine(b))]) for b in range(256)]


SM4 = sm4_sbox()


@gadget(claims=PINI)
def sm4(y: Output, key: Block, x: Block) -> None:
    def step(words, added, rotations):
        b = words[1].value ^ words[2].value ^ words[3].value ^ added
        b = concat(*(table(SM4)[byte] for byte in b.split(8)))
        new = reduce(xor, (b.rotl(n) for n in rotations), words[0].value ^ b)
        for word, value in zip(words, [*(word.value for word in words[1:]), new], strict=True):
            word.value = value
        return new

    constants = table([int.from_bytes(bytes(7 * (4 * i + j) % 256 for j in range(4))) for i in range(32)])
    first = 0xA3B1BAC6, 0x56AA3350, 0x677D9197, 0xB27022DC
    k = [Variable(big_endian(key[4 * i : 4 * i + 4]) ^ first[i]) for i in range(4)]
    round_keys = array(UInt(32), 32)
    for i in loop(32):
        round_keys[i] = step(k, constants[i], (13, 23))
    s = [Variable(big_endian(x[4 * i : 4 * i + 4])) for i in range(4)]
    for i in loop(32):
        step(s, round_keys[i], (2, 10, 18, 24))
    store_big_endian(y, [word.value for word in reversed(s)])
