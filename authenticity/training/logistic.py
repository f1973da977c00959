"""Logistic regression in which no score may count against its own meaning."""

import numpy as np
from scipy import optimize, special

from authenticity.detectors.estimators import balanced


def fit_logistic(
    scores: np.ndarray, synthetic: np.ndarray, weights: np.ndarray, penalty: float = 0.0
) -> tuple[np.ndarray, float]:
    """Weights of at least zero, and a bias, from (rows, scores) to a base-10 log ratio."""
    shares, signs = balanced(synthetic, weights), np.where(synthetic, 1.0, -1.0)
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    standardised = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    # The second term keeps the ratios finite when a small set happens to separate perfectly.
    penalties = np.append(np.full(scores.shape[1], penalty + 0.25 / len(scores)), 0)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (standardised @ values)
        slope = -(shares * signs * special.expit(-margins)) @ standardised
        cost = shares @ np.logaddexp(0, -margins) + penalties @ values**2
        return cost, slope + 2 * penalties * values

    bounds = [(0, None)] * scores.shape[1] + [(None, None)]
    values = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x / np.log(10)
    slopes = values[:-1] / spread
    return slopes, float(values[-1] - slopes @ centre)
