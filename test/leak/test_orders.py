"""Tests above the first order: their statistics against plain NumPy, their false alarms, and planted leaks."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest

from firmware.handwritten import build, thumb, words
from leak.welch import welch
from maskc.leak import centred_products
from maskc.leak.statistics import Outcome, Statistics, TTestPlan


def outcome_of(traces, labels, scope, chunk=10**9):
    statistics = Statistics(np.arange(traces.shape[1]), scope)
    for start in range(0, len(traces), chunk):
        statistics.add(traces[start : start + chunk].astype(np.int16), labels[start : start + chunk].astype(np.uint16))
    return Outcome(**vars(statistics.t_values()), traces=2 * min(np.bincount(labels)))


@pytest.mark.parametrize(("samples", "span", "orders"), [(70, 5, 3), (9, 20, 3), (200, 70, 2)])
def test_nearby_products_have_the_t_of_plain_numpy(monkeypatch, samples, span, orders):
    monkeypatch.setattr("maskc.leak.statistics._MOST_ROWS", 64)
    monkeypatch.setattr(centred_products, "_SEGMENT_VALUES", 64 * 23)
    traces, labels = np.random.default_rng(0).integers(33, size=(150, samples)), np.arange(150) % 2
    outcome, centred = outcome_of(traces, labels, TTestPlan(orders, span=span), 37), traces - traces[:64].mean(0)
    assert [products.order for products in outcome.nearby] == list(range(2, orders + 1))
    for products in outcome.nearby:
        every = np.array(list(combinations_with_replacement(range(samples), products.order)))
        near = every[every[:, -1] - every[:, 0] <= span]
        t = welch(centred[:, near].prod(axis=2), labels)
        worst = [np.abs(np.where(near[:, 0] == sample, t, 0)).argmax() for sample in range(samples)]
        assert products.tests == len(near)
        assert products.t == pytest.approx(t[worst], abs=1e-3)
        assert (products.offsets == near[worst, 1:] - near[worst, :1]).all()
        largest = [np.abs(t[(near == sample).any(axis=1)]).max() for sample in range(samples)]
        assert products.largest == pytest.approx(largest, abs=1e-3)


@pytest.mark.parametrize("sizes", [(50, 50), (50, 3000), (1500, 1500)])
def test_bits_rare_events_and_heavy_tails_raise_no_alarm(sizes):
    chance, shape = np.random.default_rng(1), (sum(sizes), 30)
    kinds = [chance.random(shape) < p for p in (0.5, 0.1, 0.01)] + [chance.geometric(0.05, shape)]
    kinds += [np.clip(30 * chance.standard_t(2, shape), -3e4, 3e4), (np.arange(shape[0]) // 2 % 2)[:, None]]
    outcome = outcome_of(np.hstack(kinds), chance.permutation(np.repeat([0, 1], sizes)), TTestPlan(3))
    assert outcome.tests > 300_000
    assert max(np.abs(products.t).max() for products in outcome.nearby) < outcome.threshold


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("samples", [1, 10**3, 10**4, 10**5, 10**7])
def test_the_products_grow_no_faster_than_the_trace(order, samples):
    span = centred_products.default_span(samples, order)
    each = span + 1 if order == 2 else (span + 1) * (span + 2) // 2
    assert span >= 1
    assert samples * each <= max(512 * samples, 2**19)


def test_a_repeated_sample_is_paired_with_its_later_neighbours():
    chance, labels = np.random.default_rng(2), np.arange(400, dtype=np.uint16) % 2
    traces = chance.integers(2, size=(400, 600), dtype=np.int16)
    traces[labels == 0, -1] = traces[labels == 0, 0]
    statistics = Statistics(np.append(np.arange(600), 0), TTestPlan(2, span=3))
    statistics.add(traces, labels)
    assert Outcome(**vars(statistics.t_values()), traces=400).leaks


def folder_of(tmp_path, order, body):
    """The bits that `body` gets in r1 and up are the shares. The model sees only registers."""
    loads = "".join(f"ldr r{share + 1}, [r0, #{4 * share}]; " for share in range(order + 1))
    x = replace(words("x", "in", shares=order + 1), bits=1)
    text = thumb(f"push {{r4-r7}}; {loads}{body}; mov.w r0, #0; add sp, #16; bx lr; nop")
    build(tmp_path / "built", text, [x], order=order)
    (tmp_path / "own.toml").write_text('format = 1\nname = "own"\n[leaks]\nregisters = true')
    return "built", "--model", "own.toml", "--traces", 1000


@pytest.mark.parametrize(
    ("order", "body", "factors"),
    [
        (2, "eor r6, r1, r2", {"partner"}),
        (2, "eor r7, r1, r2; orr r6, r7, r3, lsl #1", {"partner"}),
        (3, "eor r6, r1, r2", {"partner", "third"}),
    ],
)
def test_a_leak_at_the_order_of_the_build_is_found_by_default(maskc, tmp_path, order, body, factors):
    options = folder_of(tmp_path, order, body)
    outcome = maskc("leak", *options, "--json", "-o", "o", "--export")
    assert (outcome.status, outcome.json["test_order"]) == (1, order)
    assert outcome.json["worst"][0].keys() & {"partner", "third"} == factors
    again = maskc("leak", "--from", "o/traces.npy", "--json")
    assert (again.status, again.json["worst"]) == (1, outcome.json["worst"])
    lower = maskc("leak", *options, "--test-order", len(factors))
    assert lower.status == 0
    assert f"NOT covered: leaks of order {order}," in lower.out


def test_a_higher_moment_of_one_sample_leaks(maskc, tmp_path):
    chance, labels = np.random.default_rng(3), np.arange(2000) % 2
    shares = chance.integers(2, size=(3, 2000))
    shares[0] = shares[1] ^ shares[2] ^ labels * shares[0]
    np.save("traces.npy", shares.sum(axis=0)[:, None] + chance.normal(0, 0.1, (2000, 1)))
    np.save("labels.npy", labels)
    assert "the masking order is unknown" in maskc("leak", "--from", "traces.npy").out
    for order, status in (2, 3), (3, 1):
        (tmp_path / "traces.json").write_text(f'{{"simulated": false, "order": {order}}}')
        outcome = maskc("leak", "--from", "traces.npy")
        assert outcome.status == status
    assert outcome.out.split()[-3:] == ["0", "0,", "0"]


def test_a_build_above_order_3_is_told_what_was_not_covered(maskc, tmp_path):
    options = folder_of(tmp_path, 4, "eor r6, r1, r2")
    outcome = maskc("leak", *options)
    assert outcome.status == 0
    assert "moments up to order 3, and products of all pairs and all triples" in outcome.out
    assert "NOT covered: leaks of order 4" in outcome.out
    report = maskc("leak", *options, "--span", 1, "--json").json
    assert (report["untested_orders"], [products["span"] for products in report["products"]]) == ([4], [1, 1])


@pytest.mark.parametrize("order", [2, 3])
def test_hardening_is_needed_at_higher_orders(maskc, order):
    words = "leak", "secand", "--order", order, "--traces", 3000
    assert (maskc(*words).status, maskc(*words, "--harden", "none").status) == (0, 1)
