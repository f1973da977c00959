"""From representations to probe, anomaly and cluster scores.

`estimators` fits them with scikit-learn. `judge` applies what was fitted and needs only NumPy, so
that a scan starts quickly.
"""
