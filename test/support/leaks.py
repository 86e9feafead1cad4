"""The simulator's opinion of a binary."""

from itertools import takewhile

from maskc.leak.campaign import run_campaign
from maskc.leak.coverage import cover
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator


def leaking_samples(folder, model, traces, repeat=False):
    """The samples that cross the threshold at test order 1, the worst first, on the first path that has any."""
    for publics in cover(folder, 0).paths:
        result = run_campaign(Simulator(folder, model, publics), Settings(traces=traces, test_order=1, repeat=repeat))
        if result.leaks:
            return list(takewhile(lambda sample, limit=result.threshold: abs(sample.t) > limit, result.worst()))
    return []
