"""Labelled rows, weighted by source and split so that no source is on both sides of a fold."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Folds:
    of_row: np.ndarray  # the fold that holds each row out
    by_source: bool

    def held_out(self) -> list[np.ndarray]:
        return [self.of_row == fold for fold in np.unique(self.of_row)]


def source_weights(synthetic: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """A source counts as the square root of its size, since its files are alike."""
    sizes = Counter(zip(synthetic, sources, strict=True))
    return np.array([sizes[row] ** -0.5 for row in zip(synthetic, sources, strict=True)])


def make_folds(synthetic: np.ndarray, sources: np.ndarray) -> Folds:
    """By source, unless holding a source out would leave a whole class unfitted."""
    count = min(FOLDS, len(set(sources)))
    if count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
        folds = _numbered(splitter, synthetic, sources)
        if all(len(set(synthetic[~rows])) == 2 for rows in folds.held_out()):
            return folds
    return _numbered(StratifiedKFold(FOLDS, shuffle=True, random_state=0), synthetic, None)


def _numbered(
    splitter: StratifiedKFold | StratifiedGroupKFold,
    synthetic: np.ndarray,
    sources: np.ndarray | None,
) -> Folds:
    of_row = np.zeros(len(synthetic), int)
    for fold, (_, rows) in enumerate(splitter.split(synthetic, synthetic, sources)):
        of_row[rows] = fold
    return Folds(of_row, sources is not None)
