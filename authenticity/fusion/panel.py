"""The judges of one modality, and how their scores add up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from authenticity.detectors.judge import Judge, gather
from authenticity.extractors.representer import Span
from authenticity.records import JudgeScores

# The prior share of synthetic files in which only one stretch is generated.
PARTIAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Glance:
    """A span reduced to a few numbers for each judge, so that a long file takes little memory."""

    start: float
    end: float
    weight: float
    points: list[np.ndarray]
    novelty: float


@dataclass(frozen=True)
class Evidence:
    """What a panel makes of one modality of a file. Scores are base-10 log ratios."""

    score: float
    spans: tuple[tuple[float, float, float], ...]  # start, end and score
    judges: tuple[JudgeScores, ...]
    unfamiliar: bool


@dataclass(frozen=True, eq=False)
class Panel:
    judges: tuple[Judge, ...]
    weights: np.ndarray  # (judges, 3)
    bias: float
    novelty_limit: float

    def glance(self, span: Span) -> Glance:
        seen = [(j.projection, gather(span.states[j.name], j.states)) for j in self.judges]
        points = [projection(features) for projection, features in seen]
        novelty = float(np.mean([projection.novelty(features) for projection, features in seen]))
        return Glance(span.start, span.end, span.weight, points, novelty)

    def weigh(self, glances: Sequence[Glance]) -> Evidence:
        shares = np.array([glance.weight for glance in glances])
        shares = shares / shares.sum()
        scores, judges = [], []
        for index, judge in enumerate(self.judges):
            points = np.stack([glance.points[index] for glance in glances])
            points = np.vstack([shares @ points, points])  # the whole, then each span
            scores.append(judge.scores(points))
            family = judge.cluster.nearest_family(points[0])
            probe, anomaly, cluster = scores[-1][0].tolist()
            judges.append(JudgeScores(judge.name, probe, anomaly, cluster, family))
        whole, *each = (np.einsum("jns,js->n", scores, self.weights) + self.bias).tolist()
        # The chance of "all of it, or any one stretch". Averaging ratios, rather than taking the
        # largest, is what keeps a long authentic file from scoring higher than a short one.
        priors = np.append(1 - PARTIAL_SHARE, PARTIAL_SHARE * shares)
        terms = np.log(priors) + np.log(10) * np.array([whole, *each])
        return Evidence(
            float(np.logaddexp.reduce(terms) / np.log(10)),
            tuple((g.start, g.end, score) for g, score in zip(glances, each, strict=True)),
            tuple(judges),
            bool(shares @ [glance.novelty for glance in glances] > self.novelty_limit),
        )
