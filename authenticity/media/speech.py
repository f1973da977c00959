"""Packs the speech in a stream of sound into windows."""

from collections.abc import Iterable, Iterator

import numpy as np

from authenticity.media.parts import RATE_HZ, SpeechWindow
from authenticity.media.reading import Reading, UnreadableError, counted
from authenticity.media.vad import STEP, probabilities
from authenticity.records import Modality, Status

Step = tuple[int, np.ndarray]  # its number in the file, and its samples

ONSET, RELEASE = 0.5, 0.35  # Silero's own thresholds
MIN_SPEECH_S = 0.4
# In steps of 32 ms.
WINDOW = 125
MIN_LAST_WINDOW = 63
MAX_PAUSE = 9
MIN_BURST = 6  # shorter ones, standing alone, are clicks and notes of music
LEAD_IN = 2  # the detector fires a little after a word starts


def windows(blocks: Iterable[np.ndarray], reading: Reading) -> Iterator[SpeechWindow]:
    count = length = end = 0
    for steps in _packed(_spoken(blocks)):
        samples = np.concatenate([samples for _, samples in steps])
        if len(samples) < MIN_SPEECH_S * RATE_HZ:
            break
        if (peak := np.abs(samples).max()) > 4:  # floats that were saved on an integer scale
            reading.converted("samples far past full scale were scaled down")
            samples /= peak
        count, length = count + 1, length + len(samples)
        start, end = steps[0][0] * STEP, steps[-1][0] * STEP + len(steps[-1][1])
        yield SpeechWindow(start / RATE_HZ, end / RATE_HZ, samples)
    duration_s = max(reading.media.duration_s or 0, end / RATE_HZ)
    reading.describe(duration_s=duration_s)
    if not count:
        raise UnreadableError(Status.INSUFFICIENT, _why_none(duration_s))
    amount = f"{length / RATE_HZ:.1f} s of speech in {counted(count, 'window')}"
    reading.covered[Modality.SPEECH] = f"{amount} across {duration_s:.1f} s"


def _why_none(duration_s: float) -> str:
    if not duration_s:
        return "the recording holds no samples"
    if duration_s < MIN_SPEECH_S:
        return f"{duration_s:.2f} s of sound is too short to judge"
    return f"no speech, or under {MIN_SPEECH_S} s of it; music and sound effects are not examined"


def _spoken(blocks: Iterable[np.ndarray]) -> Iterator[Step]:
    """The steps that hold speech or a short pause within it."""
    held: list[Step] = []  # kept only if enough speech follows soon enough
    speaking, voiced, pause = False, 0, 0
    for number, (samples, chance) in enumerate(probabilities(blocks)):
        speaking = chance >= (RELEASE if speaking else ONSET)
        held.append((number, samples))
        voiced, pause = (voiced + 1, 0) if speaking else (voiced, pause + 1)
        if speaking and voiced >= MIN_BURST:
            yield from held
            held = []
        elif pause > MAX_PAUSE or not voiced:
            held, voiced = held[-LEAD_IN:], 0


def _packed(steps: Iterable[Step]) -> Iterator[list[Step]]:
    held: list[Step] = []
    for number, samples in steps:
        held.append((number, samples.copy()))  # a view would keep its whole block alive
        if len(held) == WINDOW + MIN_LAST_WINDOW:
            yield held[:WINDOW]
            held = held[WINDOW:]
    if held:
        yield held
