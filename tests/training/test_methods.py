from pathlib import Path

import numpy as np
import pytest

from authenticity.datasets import Example
from authenticity.media import Decoders, Summary
from authenticity.records import Kind, Modality
from authenticity.training.damage import DAMAGE
from authenticity.training.folds import make_folds
from authenticity.training.layers import choose_states
from authenticity.training.logistic import fit_logistic
from authenticity.training.samples import Sample
from authenticity.training.thresholds import Scored, fit_calibration

SYNTHETIC = np.arange(600) % 2 == 1
SOURCES = (np.arange(600) // 30).astype(str)


def test_no_source_is_on_both_sides_of_a_fold():
    folds = make_folds(SYNTHETIC, SOURCES)
    assert folds.by_source
    assert all(set(SOURCES[rows]).isdisjoint(SOURCES[~rows]) for rows in folds.held_out())


def test_one_source_for_each_class_cannot_be_held_out():
    assert not make_folds(SYNTHETIC, SYNTHETIC.astype(str)).by_source


def test_the_layer_that_generalises_is_chosen_over_one_that_learns_sources():
    rng = np.random.default_rng(0)
    states = {f"{layer}.mean": rng.normal(size=(600, 60)) for layer in range(4)}
    states["1.mean"][:, :4] += SYNTHETIC[:, None]
    states["3.mean"] += 3 * rng.normal(size=(20, 2, 60))[SOURCES.astype(int), SYNTHETIC.astype(int)]
    chosen, _ = choose_states(states, SYNTHETIC, np.ones(600), make_folds(SYNTHETIC, SOURCES))
    assert chosen == ("1.mean",)


def test_fusion_finds_the_true_ratio_and_ignores_a_contrary_score():
    synthetic = np.arange(20_000) % 4 == 0
    scores = np.random.default_rng(0).normal(np.where(synthetic, 1, -1)[:, None] * [1, -1])
    weights, bias = fit_logistic(scores, synthetic, np.ones(20_000))
    assert [*weights, bias] == pytest.approx([2 / np.log(10), 0, 0], abs=0.04)


def population(seed, sources, size):
    rng = np.random.default_rng(seed)
    for source in range(sources):
        shift = rng.normal(0, 0.6)
        for n in range(size):
            example = Example(Path(f"{source}-{n}"), n % 2 == 1, n % 2 == 1, group=str(source))
            score = rng.normal(shift + (1.5 if n % 2 else -1.5))
            yield Scored(Sample(example, [], Summary(Kind.IMAGE)), {Modality.VISUAL: score})


def test_thresholds_keep_their_promise_on_new_sources():
    unseen = list(population(99, 2000, 10))
    real, fake = (np.array([f.scores["visual"] for f in unseen[label::2]]) for label in (0, 1))
    rates = []
    for seed in range(8):
        calibration, _ = fit_calibration(list(population(seed, 30, 60)), [Kind.IMAGE])
        scale, thresholds = calibration.scales["image"], calibration.thresholds["image"]
        assert 1 < thresholds.highest_log10_lr < np.log10(900)
        accused, cleared = scale(real) > thresholds.at(0.01), scale(fake) < thresholds.clear_below
        rates.append((accused.mean(), cleared.mean()))
    false_alarms, misses = np.mean(rates, axis=0)
    assert 0.002 < false_alarms < 0.01
    assert 0.02 < misses < 0.05


@pytest.mark.parametrize(
    ("kind", "name"),
    [("image", "real/cat.jpg"), ("audio", "fake/voice.flac"), ("text", "fake/essay.txt")],
)
def test_damaged_copies_differ_and_can_still_be_judged(demo, tmp_path, kind, name):
    hashes = []
    with Decoders() as decoders:
        for seed in [0, *range(12)]:
            DAMAGE[kind](demo / name, tmp_path / "copy", np.random.default_rng(seed))
            *_, summary = decoders.decode(tmp_path / "copy")
            assert (summary.kind, summary.gap) == (kind, None)
            hashes.append(summary.sha256)
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) > 1
