"""A picture's noise at its own resolution, which scaling to 224 pixels throws away.

Cameras leave smooth colour and noisy brightness there; a generator's decoder leaves fine noise in
the colour too. The states count how often three small differences occur together, after the rich
models of steganalysis (Fridrich and Kodovský, 2012). Layer 1 repeats that at half the size, which
survives compression better.
"""

import numpy as np

from authenticity.media.parts import Frame


def describe(frame: Frame) -> dict[str, np.ndarray]:
    # Smooth and busy areas carry different traces, so each half is counted by itself.
    busyness = np.abs(np.diff(frame.patches[..., 1].astype(np.int16))).sum(axis=(1, 2))
    smooth, busy = (
        _counts(frame.patches[half])
        for half in np.array_split(np.argsort(busyness, kind="stable"), 2)
    )
    return {name: np.concatenate(smooth[name] + busy[name]) for name in smooth}


def _counts(patches: np.ndarray) -> dict[str, list[np.ndarray]]:
    both_ways = np.concatenate([patches[::2], patches[1::2].swapaxes(1, 2)])
    r, g, b = np.moveaxis(both_ways, 3, 0).astype(np.int32, order="C")
    y, u, v = (p.astype(np.int16) for p in ((77 * r + 150 * g + 29 * b + 128) >> 8, r - g, b - g))
    y2, u2, v2 = map(_halved, (y, u, v))
    d, x = np.diff, _diagonal
    return {
        "0.brightness": [
            _runs(d(y), 1, 2),
            _runs(d(y), 4, 14),
            _runs(d(y, 2), 1, 2),
            _runs(x(y), 1, 3),
            _runs(x(x(y)), 2, 7),
        ],
        "0.colour": [
            *(_runs(d(c), 1, 3) for c in (u, v)),
            *(_runs(d(c, 2), 1, 2) for c in (u, v)),
            *(_runs(x(c), 1, 2) for c in (u, v)),
            _together(*(_levels(d(c), 1, 3) for c in (r, g, b))),
            _together(_levels(d(y, 2), 2, 6), _levels(d(u, 2), 1, 3), _levels(d(v, 2), 1, 3)),
            _together(_levels(x(y), 1, 4), _levels(x(u), 1, 2), _levels(x(v), 1, 2)),
        ],
        "1.brightness": [_runs(d(y2, 2), 3, 12), _runs(x(x(y2)), 6, 24)],
        "1.colour": [
            *(_runs(d(c, 2), 2, 7) for c in (u2, v2)),
            _together(_levels(d(y2), 5, 25), _levels(d(u2), 3, 10), _levels(d(v2), 3, 10)),
            _together(_levels(x(y2), 3, 12), _levels(x(u2), 2, 6), _levels(x(v2), 2, 6)),
        ],
    }


def _halved(planes: np.ndarray) -> np.ndarray:
    rows = planes[:, ::2] + planes[:, 1::2]
    return np.asarray(rows[..., ::2] + rows[..., 1::2])


def _diagonal(planes: np.ndarray) -> np.ndarray:
    return np.diff(np.diff(planes), axis=1)


def _levels(differences: np.ndarray, small: int, large: int) -> np.ndarray:
    """From -2 to 2, stepping at `small` and at `large`."""
    levels = np.zeros(differences.shape, np.int8)
    for edge in (small, large):
        levels += (differences >= edge).view(np.int8) - (differences <= -edge).view(np.int8)
    return levels


def _runs(differences: np.ndarray, small: int, large: int) -> np.ndarray:
    levels = _levels(differences, small, large)
    return _together(levels[..., :-2], levels[..., 1:-1], levels[..., 2:])


def _together(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    """The log share of each of the 63 triples, a triple and its negative counting as one."""
    triples = np.abs(25 * first + 5 * second + third)
    return np.log(np.bincount(triples.ravel(), minlength=63) / triples.size + 1e-4)
