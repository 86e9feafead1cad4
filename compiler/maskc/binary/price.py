"""What random words cost: the board's driver at a core clock, or a flat number of cycles for each."""

from __future__ import annotations

from maskc.errors import MaskcError, cited

Price = str | int  # a key of PERIODS, or the cycles of one word

# The cycles of the core in which the STM32F4's generator makes a word: 40 ticks of 48 MHz, whatever the core's clock.
PERIODS = {"24mhz": 20, "168mhz": 140}
DEFAULT_CLOCK = "24mhz"
MOST_RNG_CYCLES = 1_000_000


def clock_from(given: object) -> str:
    if (name := _compact(given)) not in PERIODS:
        raise MaskcError(f"unknown clock {cited(str(given))}; choose from {', '.join(PERIODS)}")
    return name


def rng_cycles_from(given: object) -> int:
    """A flat price, from a number or from the clock whose period it is."""
    text = _compact(given)
    if text in PERIODS:
        return PERIODS[text]
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MOST_RNG_CYCLES):
        choices = f"from 0 to {MOST_RNG_CYCLES:,}, or {' or '.join(PERIODS)}"
        raise MaskcError(f"the cycles of a random word must be {choices}, but are '{given}'")
    return int(text)


def flat(price: Price) -> int:
    """For a clock, the generator's period, which no driver can beat."""
    return PERIODS[price] if isinstance(price, str) else price


def price_text(price: Price) -> str:
    if isinstance(price, str):
        return f"the board's random source at {price.replace('mhz', ' MHz')}"
    return f"{price:,} cycles for each random word"


def _compact(given: object) -> str:
    return "".join(str(given).lower().split())
