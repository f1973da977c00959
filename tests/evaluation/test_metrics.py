from functools import partial
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from authenticity.evaluation.metrics import auc, cllr, eer, recall_at

ASVSPOOF = Path(__file__).parents[2] / "../shared/asvspoof2019-scores/cm-scores.txt.gz"
METRICS = [auc, eer, partial(recall_at, fpr=0.1), cllr]


def tied_case(seed):
    rng = np.random.default_rng(seed)
    synthetic = np.arange(60) % 3 == 0
    return synthetic, np.round(rng.normal(synthetic), seed % 3), rng.integers(0, 4, 60)


def test_small_case():
    synthetic, scores = [0, 0, 1, 0, 1, 0, 1, 1], range(8)
    assert auc(synthetic, scores) == 13 / 16
    assert eer(synthetic, scores) == 0.25
    assert [recall_at(synthetic, scores, fpr) for fpr in (0, 0.24, 0.25, 1)] == [0.5, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0, 0, 1, 1], (1, 0, 1)), ([1, 1, 0, 0], (0, 1, 0)), ([0, 0, 0, 0], (0.5, 0.5, 0))],
    ids=["perfect", "reversed", "constant"],
)
def test_extremes(scores, expected):
    synthetic = [0, 0, 1, 1]
    found = auc(synthetic, scores), eer(synthetic, scores), recall_at(synthetic, scores, 0.4)
    assert found == expected


def test_eer_is_interpolated_across_a_tie():
    assert eer([0, 0, 1, 1], [0, 0, 0, 1]) == approx(1 / 3)


def test_cllr():
    assert cllr([0, 1], [0, 0]) == 1
    assert cllr([0, 1, 1], [-1, 1, 1]) == approx(np.log2(1.1))
    assert cllr([0, 1], [400, np.inf]) == approx(200 * np.log2(10))


@pytest.mark.parametrize("seed", range(12))
def test_agreement_with_the_definitions(seed):
    synthetic, scores, weights = tied_case(seed)
    assert auc(synthetic, scores, weights) == approx(
        roc_auc_score(synthetic, scores, sample_weight=weights)
    )
    allowed = [cut for cut in scores if np.mean(scores[~synthetic] > cut) <= 0.1]
    assert recall_at(synthetic, scores, 0.1) == approx(np.mean(scores[synthetic] > min(allowed)))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(12))
def test_weights_equal_repeated_rows_in_any_order(metric, seed):
    synthetic, scores, weights = tied_case(seed)
    rows = np.random.default_rng(seed).permutation(np.repeat(np.arange(60), weights))
    assert metric(synthetic, scores, weights=weights) == approx(
        metric(synthetic[rows], scores[rows])
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("synthetic", "scores", "weights", "cause"),
    [
        ([1, 1], [0, 1], None, "both"),
        ([], [], None, "both"),
        ([0, 1], [0, 1], [0, 1], "both"),
        ([0, 1], [0, np.nan], None, "NaN"),
        ([0, 1], [0, 1], [1, -1], "negative"),
        ([0, 1], [0], None, "one length"),
    ],
)
def test_undefined_cases_raise(metric, synthetic, scores, weights, cause):
    with pytest.raises(ValueError, match=cause):
        metric(synthetic, scores, weights=weights)


@pytest.mark.skipif(not ASVSPOOF.exists(), reason="needs ../shared")
def test_asvspoof_2019_reference_values():
    keys, scores = np.loadtxt(ASVSPOOF, dtype="U24", usecols=(2, 3), unpack=True)
    synthetic, natural_log_lr = keys == "spoof", -scores.astype(float)
    assert eer(synthetic, natural_log_lr) == approx(0.010601, abs=5e-7)
    assert cllr(synthetic, natural_log_lr / np.log(10)) == approx(0.066252, abs=5e-7)
