"""How the spectrum of speech moves: its fine detail and phase, which vocoders must invent."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from authenticity.media.parts import SpeechWindow

BANDS = 32
FRAME_SIZES = (128, 512, 1024)  # glottal pulses, formants and harmonics
FLOOR = 1e-3  # 60 dB under the window's level, so that digital silence tells nothing


def describe(window: SpeechWindow) -> dict[str, np.ndarray]:
    samples = window.samples / max(window.samples.std(), 1e-9)
    described = [_describe_at(samples, size) for size in FRAME_SIZES]
    return {
        "0.shape": np.concatenate([shape for shape, _ in described]),
        "0.motion": np.concatenate([motion for _, motion in described]),
    }


def _describe_at(samples: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    taper = (np.hanning(size) / np.sqrt(size)).astype(np.float32)
    waves = np.fft.rfft(sliding_window_view(samples, size)[:: size // 4] * taper)[:, 1:]
    magnitude = np.abs(waves) + FLOOR
    level, phase = np.log(magnitude), waves * (1 / magnitude)
    in_time = _steadiness(phase)
    in_frequency = _steadiness(phase.T).T
    edges = ((0, 0), (1, 1))
    measures = (
        np.abs(np.diff(level, axis=0))[1:],
        np.abs(np.diff(level, 2, axis=0)),
        np.pad(np.abs(np.diff(level, 2, axis=1)), edges, "edge")[1:-1],
        in_time,
        np.pad(in_frequency, edges, "edge")[1:-1],
    )
    by_loudness = np.array_split(np.argsort(magnitude[1:-1].sum(axis=1), kind="stable"), 3)
    bands = _banded(level)
    shape = np.concatenate([np.percentile(bands, (10, 50, 90), axis=0).ravel(), bands.std(axis=0)])
    motion = [values[frames].mean(axis=0) for values in measures for frames in by_loudness]
    return shape, _banded(np.stack(motion)).ravel()


def _steadiness(phase: np.ndarray) -> np.ndarray:
    """1 where the phase advances at a constant rate along the first axis."""
    advance = phase[1:] * phase[:-1].conj()
    return np.asarray((advance[1:] * advance[:-1].conj()).real)


def _banded(values: np.ndarray) -> np.ndarray:
    width = values.shape[1] // BANDS
    return np.asarray(sum(values[:, at::width] for at in range(width)) / width)
