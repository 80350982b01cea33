"""The rules, on synthetic series: verdicts can fail, and never gain from knowing less."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from singleindex.analysis.evidence import NO_RESULT, TOO_FEW, Evidence, judged, of_growth
from singleindex.analysis.verdicts import (
    AGREES,
    AT_LEAST,
    AT_MOST,
    DISAGREES,
    EXTRAPOLATED,
    LOWER_BOUND,
    MEASURED,
    NOT_CONTRADICTED,
    NOT_REACHED,
    RATE,
    Verdict,
)

NAN = math.nan
OPEN = Verdict(NOT_REACHED)


def cells(n_star, theory=NAN, d=(16, 32, 64), spread=1.02):
    n_star = np.array(n_star, float)
    ends = {"n_low": n_star / spread, "n_high": n_star * spread}
    return pd.DataFrame({"d": d, "n_star": n_star, **ends, "n_theory": theory})


def series(slope, ratios=(NAN,) * 3, far=2.0, spread=1.02):
    """Three sizes with this slope, which are these multiples of their prediction."""
    n_star = np.array([16, 32, 64]) ** slope
    return of_growth(cells(n_star, n_star / ratios, spread=spread), "d", far)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (series(1.88), Verdict(AGREES, MEASURED)),
        (series(2.12, (9, 3, 1)), Verdict(AGREES, MEASURED)),
        (series(1.86), OPEN),
        (series(2.14), OPEN),
        (series(2, spread=1.2), OPEN),
        (series(1.6, (1.4, 1.4, 1.4)), Verdict(AGREES, EXTRAPOLATED)),
        (series(1.6, (0.7, 0.7, 0.7)), Verdict(AGREES, EXTRAPOLATED)),
        (series(1.6, (0.87, 1, 1.15)), Verdict(AGREES, EXTRAPOLATED)),
        (series(1.6, (0.83, 1, 1.2)), OPEN),  # not the predicted slope
        (series(1.6, (1.2, 1, 0.83)), OPEN),
        (series(1.6, (1, 1, 1), spread=1.3), OPEN),  # too wide to show that slope
        (series(1.6, (1.48, 1.4, 1.4)), OPEN),  # an interval passes 1.5 times
        (series(1.6, (0.7, 0.7, 0.67)), OPEN),
        (series(1.6, (1, 1, 1), far=1.91), Verdict(AGREES, EXTRAPOLATED)),
        (series(1.6, (1, 1, 1), far=1.89), OPEN),
        (series(1.6, (1, 1, 1), far=1.76), OPEN),
        (series(1.6, (1, 1, 1), far=1.74), Verdict(DISAGREES, EXTRAPOLATED)),
        (series(2.2, (1, 1, 1), far=2.5), Verdict(DISAGREES, EXTRAPOLATED)),
        (series(2.15, (1, 1, 1), far=2.5), OPEN),  # no clear miss of the rate
        (series(2.6, (1, 1.5, 2.3)), Verdict(DISAGREES, MEASURED)),
        (series(1.4, (1, 0.7, 0.45)), Verdict(DISAGREES, MEASURED)),
        (series(2.6, (0.7, 1, 1.52)), OPEN),  # the last interval reaches the prediction's band
        (series(1.4, (1.4, 1, 0.66)), OPEN),
        (series(2.6, (2, 2.1, 2.3)), OPEN),  # off by a constant, near enough
        (series(1.4, (2.3, 1.5, 1)), OPEN),  # a miss that shrinks
        (series(2.6, (0.3, 0.45, 0.7)), OPEN),
        (series(2.6, far=3), Verdict(DISAGREES, MEASURED)),  # the oracle's own exponent is another
        (series(1.2), OPEN),  # with no prediction and no smaller sizes, the miss may be shrinking
    ],
)
def test_a_rate_of_two(given, expected):
    assert RATE(2, given) == expected


@pytest.mark.parametrize(
    ("early", "late", "word"),
    [(1.2, 1.2, DISAGREES), (1.1, 1.2, DISAGREES), (1, 1.2, NOT_REACHED), (1.5, 1.5, NOT_REACHED)],
)
def test_with_no_prediction_a_wide_miss_must_not_be_shrinking(early, late, word):
    d = np.array([4, 8, 16, 32, 64])
    evidence = of_growth(cells((d / 16) ** np.where(d < 16, early, late), d=d), "d")
    assert RATE(2, evidence).word == word
    assert evidence.estimate[0] == pytest.approx(late)
    assert evidence.overall[0] == pytest.approx((early + late) / 2)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (series(1.88), Verdict(NOT_CONTRADICTED, MEASURED)),
        (series(3, (1, 2, 4)), Verdict(NOT_CONTRADICTED, MEASURED)),
        (series(1.86), OPEN),
        (series(2, spread=2), OPEN),
        (series(1.6, (1, 1, 1), far=1.91), Verdict(NOT_CONTRADICTED, EXTRAPOLATED)),
        (series(1.6, (1, 1, 1), far=1.89), OPEN),
        (series(1.6, (1, 1, 1), far=1.5), Verdict(DISAGREES, EXTRAPOLATED)),
        (series(1.4, (1, 0.7, 0.45)), Verdict(DISAGREES, MEASURED)),
    ],
)
def test_a_lower_bound_of_two(given, expected):
    assert LOWER_BOUND(2, given) == expected


def test_a_limit_needs_the_whole_interval():
    estimates = [(1.5, 1, 1.9), (1.9, 1.5, 2.5), (2.1, 1.5, 2.5), (2.5, 2.1, 3)]
    expected = [AGREES, NOT_REACHED, NOT_REACHED, DISAGREES]
    assert [AT_MOST(2, Evidence(each)).word for each in estimates] == expected
    assert [AT_LEAST(2, Evidence(each)).word for each in estimates] == expected[::-1]


@pytest.mark.parametrize(
    ("d", "used", "lack"),
    [
        ([8, 16, 32, 64], [16, 32, 64], ""),
        ([8, 16, 20, 32, 64], [16, 20, 32, 64], ""),
        ([8, 16, 1024], [8, 16, 1024], ""),
        ([16, 1024], [16, 1024], TOO_FEW),
        ([17, 20, 32, 64], [17, 20, 32, 64], TOO_FEW),
    ],
)
def test_a_rate_needs_three_sizes_that_span_four_times(d, used, lack):
    table = cells(np.square(d), np.square(d), d)
    evidence = of_growth(table, "d", 2)
    assert (judged(table, "d")["d"].tolist(), evidence.lack) == (used, lack)
    assert RATE(2, evidence).word == (NOT_REACHED if lack else AGREES)


def with_bounds(**bounds):
    """An exact series, but that these cells have only a bound: a multiple of their prediction."""
    d = np.array([8, 16, 32, 64, 128])
    table = cells(d**2, d**2, d).set_index("d", drop=False)
    for name, factor in bounds.items():
        size = int(name[1:])
        ends = [factor * size**2, NAN] if name[0] == "d" else [NAN, factor * size**2]
        table.loc[size, ["n_star", "n_low", "n_high"]] = [NAN, *ends]
    return of_growth(table, "d", 2)


@pytest.mark.parametrize(
    ("bounds", "rate", "bound"),
    [
        ({"d128": 1000}, DISAGREES, NOT_CONTRADICTED),
        ({"d64": 0.1, "d128": 1000}, DISAGREES, NOT_CONTRADICTED),
        ({"d64": 1000, "d128": NAN}, DISAGREES, NOT_CONTRADICTED),
        ({"d32": 9, "d64": 99, "d128": 999}, DISAGREES, NOT_CONTRADICTED),
        ({"d128": 1}, NOT_REACHED, NOT_CONTRADICTED),
        ({"d128": 0.1}, NOT_REACHED, NOT_REACHED),
        ({"d128": NAN}, NOT_REACHED, NOT_REACHED),
        ({"d64": 1}, NOT_REACHED, NOT_REACHED),
        ({"d8": 1}, AGREES, NOT_CONTRADICTED),  # a rate is about the largest sizes
        ({"u128": 0.001}, DISAGREES, DISAGREES),  # an upper bound
        ({"u128": 1}, NOT_REACHED, NOT_REACHED),
    ],
)
def test_a_bound_on_a_cell_is_evidence(bounds, rate, bound):
    evidence = with_bounds(**bounds)
    assert (RATE(2, evidence).word, LOWER_BOUND(2, evidence).word) == (rate, bound)


def test_a_bound_gives_one_end_of_the_slope_and_no_value():
    value, low, high = with_bounds(d128=4).estimate
    assert (math.isnan(value), low, high) == (True, pytest.approx(3, abs=0.02), math.inf)
    assert with_bounds(d128=NAN).lack == NO_RESULT


def test_a_wider_interval_can_only_move_a_verdict_to_not_reached():
    rng, d, moves = np.random.default_rng(0), np.array([8, 16, 32, 64, 128]), Counter()
    for _ in range(250):
        near, far = rng.choice([1.3, 1.7, 1.9, 2, 2.2, 2.7]), rng.choice([1.5, 2, 2, 2.5])
        theory = d**near
        n_star = theory * (d / 32) ** rng.choice([-0.6, -0.2, 0, 0, 0.2, 0.6])
        n_star *= np.exp(rng.normal(0, 0.05, len(d)))
        narrow = cells(n_star, theory if rng.random() < 0.8 else NAN, d, rng.uniform(1, 1.1, 5))
        if rng.random() < 0.2:
            narrow.loc[4, ["n_star", "n_high"]] = NAN
        down, up = np.exp(rng.exponential(0.2, (2, 5)) * (rng.random((2, 5)) < 0.4))
        wide = narrow.assign(n_low=narrow["n_low"] / down, n_high=narrow["n_high"] * up)
        evidence = [of_growth(table, "d", far) for table in (narrow, wide)]
        for rule in (RATE, LOWER_BOUND, AT_MOST, AT_LEAST):
            before, after = (rule(2, each) for each in evidence)
            assert after.word in (before.word, NOT_REACHED)
            assert after.basis != MEASURED or before.basis == MEASURED
            moves[before.word, after.word] += 1
    assert all(moves[word, NOT_REACHED] > 5 for word in (AGREES, DISAGREES, NOT_CONTRADICTED))
