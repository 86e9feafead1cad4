"""Loops with one iteration that has code of its own, and seeded mistakes in their assembly."""

import re

LENGTH = 40
ITERATIONS = {"first": "0", "middle": "17", "last": "end - 1"}
SOURCE = """
Row = Annotated[Array[Shares], ArrayOf(Bool({bits}), {length} + 4, "inout")]  # an iteration too many stays inside
Given = Annotated[Array[Shares], ArrayOf(Bool({bits}), {length})]

@gadget(claims=PINI)
def f(z: Row, x: Given, n: Int) -> None:
    require(n <= {length})
    end = {end}
    local = array(Bool({bits}), {length})
    for i in loop(end):
        with when(i == {iteration}):
            local[i] = secand(refresh(x[i]), z[i])  # here
        with otherwise():
            local[i] = refresh(x[i])
    for i in loop(end):
        z[i] = secand(z[i], refresh(local[i]))
    for i in loop(end):
        z[i] ^= local[i] ^ local[0]
"""


def _changed(pattern, change, lines, numbers, chance):
    """Changes one match among the lines with those numbers."""
    number = chance.choice([own for own in numbers if re.search(pattern, lines[own])])
    lines[number] = re.sub(pattern, change, lines[number], count=1)


def dropped_clears(lines, numbers, chance, _stride):
    clears = [number for number in numbers if "@ clear" in lines[number]]
    start = chance.randrange(len(clears))
    for number in clears[start : start + chance.choice([1, 2, 4])]:
        lines[number] = ""


def other_row(lines, numbers, chance, stride):
    def move(found):
        return f"{found[1]}{int(found[2]) + (stride if int(found[2]) < stride else -stride)}]"

    _changed(r"(\t(?:ldr|str)[bh]?)(?:\.\w)?(?=\t\w+, \[(?!sp)\w+, #\d+\])", r"\1", lines, numbers, chance)
    _changed(r"(\t(?:ldr|str)[bh]?\t\w+, \[(?!sp)\w+, #)(\d+)\]", move, lines, numbers, chance)


def reused_random_word(lines, numbers, chance, _stride):
    """The source is asked for a word less, or not at all, or a gadget reads its neighbour's word."""
    if chance.random() < 0.5:
        _changed(r"\tbl\tmaskc_rng_fill", "\tmov.w\tr0, #0", lines, numbers, chance)
    else:
        _changed(
            r"(\tldr)\S*(\t\w+, \[sp, #)([1-9]\d+)\]$",
            lambda found: f"{found[1]}{found[2]}{int(found[3]) + chance.choice([-4, 4])}]",
            lines,
            numbers,
            chance,
        )


def _last_loop(lines, numbers):
    """It combines each element with the first, so the start of the next row unmasks that."""
    return range(max(number for number in numbers if "maskc_rng_fill" in lines[number]), numbers.stop)


def longer_step(lines, numbers, chance, _stride):
    numbers = _last_loop(lines, numbers)
    _changed(
        r"(\tadd\.w\t\w+, (?!sp)\w+, #)([124])$", lambda found: f"{found[1]}{2 * int(found[2])}", lines, numbers, chance
    )


def one_more_iteration(lines, numbers, chance, _stride):
    later = {
        "blt": "ble",
        "bne": "bpl",
    }
    numbers = _last_loop(lines, numbers)
    _changed(r"\t(blt|bne)\.", lambda found: f"\t{later[found[1]]}.", lines, numbers, chance)


def short_wipe(lines, numbers, chance, _stride):
    """The wipe of the frame is the last loop of the function."""
    counts = [number for number in numbers if re.search(r"\tmov\S*\t\w+, #[1-9]\d*$", lines[number])]
    if chance.random() < 0.5:
        _changed(r"#(\d+)$", lambda found: f"#{int(found[1]) - 1}", lines, counts[-1:], chance)
    else:
        _changed(r"\tstr.*", "", lines, [number for number in numbers if number > counts[-1]], chance)


IN_ONE_ITERATION = [dropped_clears, other_row, reused_random_word]
IN_ALL = [*IN_ONE_ITERATION, longer_step, one_more_iteration, short_wipe]


def mistaken_loop(text, mistake, chance, stride, line=None):
    """With `line`, the mistake is in the code of that line of the source."""
    lines = text.splitlines()
    numbers = range(lines.index("f_body:"), lines.index("f:"))
    if line:
        places = [number for number in numbers if lines[number].startswith("\t.loc")]
        own = [number for number in places if lines[number].split()[2] == str(line)]
        numbers = range(own[0], next(number for number in places if number > own[-1]))
    mistake(lines, numbers, chance, stride)
    return "\n".join(lines) + "\n"
