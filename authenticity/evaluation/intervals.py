"""Confidence intervals that allow for the files of one source being alike."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

MIN_SOURCES = 3  # for each class; resampling fewer says next to nothing about a new source


def by_source(
    metric: Callable[[np.ndarray, np.ndarray], float],
    synthetic: ArrayLike,
    scores: ArrayLike,
    groups: Iterable[Hashable],
    rounds: int = 1000,
    seed: int = 0,
) -> tuple[float, float] | None:
    """A 95% percentile interval for `metric(synthetic, scores)`, from resampling whole sources.

    Rows whose group is None count as one source. There is no interval when either class comes
    from fewer than `MIN_SOURCES`.
    """
    synthetic, scores = np.asarray(synthetic, dtype=bool), np.asarray(scores, dtype=float)
    # Numbering the sources by name keeps the interval independent of the rows' order.
    names, sources = np.unique([str(group) for group in groups], return_inverse=True)
    if not synthetic.shape == scores.shape == sources.shape:
        raise ValueError("labels, scores and groups must be vectors of one length")
    if min(len(np.unique(sources[rows])) for rows in (synthetic, ~synthetic)) < MIN_SOURCES:
        return None
    # Repeating sorted rows leaves them sorted, which makes each round's own sort linear.
    order = np.argsort(scores)
    synthetic, scores, sources = synthetic[order], scores[order], sources[order]
    rng = np.random.default_rng(seed)
    values: list[float] = []
    while len(values) < rounds:
        draws = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        rows = np.repeat(np.arange(len(scores)), draws[sources])
        labels = synthetic[rows]
        if labels.any() and not labels.all():
            values.append(metric(labels, scores[rows]))
    low, high = np.quantile(values, [0.025, 0.975], method="inverted_cdf")
    return float(low), float(high)
