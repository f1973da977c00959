"""Turns the modalities' scores into one file's, and holds the thresholds for each kind."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from authenticity.records import Kind, Modality

MISS_RATE = 0.05  # of synthetic files that may be called authentic
TRANSCRIPT_LIMIT = 2.0  # on the words' score, since it was fitted on typed text

# What decides a file of each kind. Each kind's panel judges that modality.
LEADING = {
    Kind.IMAGE: Modality.VISUAL,
    Kind.VIDEO: Modality.VISUAL,
    Kind.AUDIO: Modality.SPEECH,
    Kind.TEXT: Modality.TRANSCRIPT,
}


def panel_kind(kind: Kind, modality: Modality) -> Kind:
    """The kind whose panel judges this modality: a video's sound is judged as a recording."""
    return {Modality.SPEECH: Kind.AUDIO, Modality.TRANSCRIPT: Kind.TEXT}.get(modality, kind)


@dataclass(frozen=True)
class Scale:
    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, score: float) -> float:
        return self.slope * score + self.offset


@dataclass(frozen=True)
class Thresholds:
    fprs: tuple[float, ...]  # rising, from the smallest that the data supports
    accuse_above: tuple[float, ...]  # for each of those
    clear_below: float
    lowest_log10_lr: float
    highest_log10_lr: float

    def at(self, fpr: float) -> float:
        return max(0.0, float(np.interp(np.log(fpr), np.log(self.fprs), self.accuse_above)))

    def capped(self, score: float) -> float:
        return min(max(score, self.lowest_log10_lr), self.highest_log10_lr)


@dataclass(frozen=True)
class Calibration:
    scales: dict[Kind, Scale]
    transcript_weight: float
    thresholds: dict[Kind, Thresholds]

    def deciding(self, kind: Kind, scores: Mapping[Modality, float]) -> dict[Modality, float]:
        """The calibrated score of each modality that can by itself make the file synthetic.

        The file's score is the highest, so a real picture never excuses a synthetic voice.
        """
        deciding = {
            modality: self.scales[panel_kind(kind, modality)](score)
            for modality, score in scores.items()
            if modality is not Modality.TRANSCRIPT or kind is Kind.TEXT
        }
        if Modality.SPEECH in scores and Modality.TRANSCRIPT in scores:
            voice = deciding[Modality.SPEECH]
            words = min(max(scores[Modality.TRANSCRIPT], -TRANSCRIPT_LIMIT), TRANSCRIPT_LIMIT)
            # People read generated scripts aloud: words add no more than the voice itself gives.
            deciding[Modality.SPEECH] += min(self.transcript_weight * words, max(voice, 0.0))
        return deciding
