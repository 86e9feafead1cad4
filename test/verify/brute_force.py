"""The four properties from their definitions, by counting every outcome of every set of probes."""

from functools import reduce
from itertools import combinations

import numpy as np

WORD = 2**32


def _uncut(step, a, b):
    turn = b % step.bits
    return {
        "and": lambda: a & b,
        "or": lambda: a | b,
        "xor": lambda: a ^ b,
        "add": lambda: a + b,
        "sub": lambda: a - b + step.modulus,
        "mul": lambda: a * b,
        "shl": lambda: a << b % 32,
        "shr": lambda: a >> b % 32,
        "rotl": lambda: (a << turn | a >> (step.bits - turn)) % 2**step.bits,
    }[step.op]() % WORD


class BruteForce:
    """Each value is an array with one axis for each input share, and a last one for all the randomness."""

    def __init__(self, circuit):
        self.circuit, steps = circuit, circuit.steps
        free = [at for at, step in enumerate(steps) if step.op in ("share", "random")]
        sizes = [steps[at].modulus or 2 ** steps[at].bits for at in free]
        self.axes = len(circuit.inputs) * circuit.shares
        self.shape = (*sizes[: self.axes], -1)
        grid = dict(zip(free, (axis.reshape(self.shape) for axis in np.indices(sizes)), strict=True))
        self.values, self.probes, domains = [], [], {}
        for at, step in enumerate(steps):
            operands = [self.values[operand] for operand in step.operands]
            if at in grid:
                value = grid[at]
                held = [value]
            elif step.op == "constant":
                value, held = np.full_like(grid[0], step.value), []
            elif step.op == "resize":
                value, held = operands[0] % 2**step.bits, []
            elif step.op == "lookup":
                value = np.choose(operands[0], operands[1:])
                held = [value]
            else:
                value = _uncut(step, *operands) % (step.modulus or 2**step.bits)
                held = operands if step.modulus else [_uncut(step, *operands)]
            self.values.append(value)
            if step.domain is not None:
                domains.setdefault(step.domain, []).extend([*operands, value])
            elif held:
                self.probes.append(self._joint(held))
        self.probes += map(self._joint, domains.values())

    @staticmethod
    def _joint(arrays):
        def pair(first, second):
            return np.unique(first * WORD + second, return_inverse=True)[1].reshape(first.shape)

        return reduce(pair, arrays, np.zeros_like(arrays[0]))

    def _needs(self, seen):
        """The shares of each input that the distribution depends on."""
        outcomes, n = np.sort(seen, axis=-1), self.circuit.shares
        axes = [axis for axis in range(self.axes) if (outcomes != outcomes.take([0], axis)).any()]
        return [{axis % n for axis in axes if axis // n == number} for number in range(len(self.circuit.inputs))]

    def _secrets(self):
        def secret(number, kind, size):
            shares = [self.values[at] for at in self.circuit.sharing(number)]
            return (
                reduce(np.bitwise_xor, shares)
                if kind == "bool"
                else sum(shares) % (size if kind == "modq" else 2**size)
            )

        return [secret(number, *kind) for number, kind in enumerate(self.circuit.inputs)]

    def failures(self):
        """The properties that do not hold."""
        failed, order = set(), self.circuit.shares - 1
        secrets = self._joint(self._secrets()).ravel()
        by_secret = np.argsort(secrets, kind="stable").reshape(secrets.max() + 1, -1)
        probes = [(probe, None) for probe in self.probes]
        probes += [(self.values[at], share) for share, at in enumerate(self.circuit.output)]
        for chosen in (chosen for size in range(1, order + 1) for chosen in combinations(probes, size)):
            seen = reduce(lambda a, b: a * 2**15 + b, (values for values, _ in chosen))
            needs, outputs = self._needs(seen), {share for _, share in chosen} - {None}
            internal = len(chosen) - len(outputs)
            broken = {
                "ni": max(map(len, needs)) > order,
                "sni": max(map(len, needs)) > internal,
                "pini": len(set().union(*needs) - outputs) > internal,
            }
            if broken["ni"]:
                outcomes = np.sort(seen.ravel()[by_secret], axis=-1)
                broken["probing"] = (outcomes != outcomes[0]).any()
            failed |= {name for name, is_broken in broken.items() if is_broken}
            if len(failed) == 4:
                break
        return failed
