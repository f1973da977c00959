import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from authenticity.detectors.estimators import ClusterAffinity, Probe, RelativeAnomaly

FAMILIES = np.repeat(["photo", "gan", "diffusion"], [200, 100, 100])
SYNTHETIC = FAMILIES != "photo"
FEATURES = np.random.default_rng(0).normal(size=(400, 8))
FEATURES[:, :2] += 5 * np.column_stack([FAMILIES == "gan", FAMILIES == "diffusion"])


@pytest.mark.parametrize(
    "detector",
    [Probe(), RelativeAnomaly(), ClusterAffinity(), make_pipeline(Probe(), RelativeAnomaly())],
)
def test_detectors_work_in_scikit_learn(detector):
    assert cross_val_score(detector, FEATURES, SYNTHETIC, scoring="roc_auc").min() > 0.95
    shuffled = np.random.default_rng(0).permutation(SYNTHETIC)
    assert cross_val_score(detector, FEATURES, shuffled, scoring="roc_auc").mean() < 0.62


def test_clusters_name_the_nearest_generator_family():
    clusters = ClusterAffinity().fit(FEATURES, SYNTHETIC, families=FAMILIES)
    assert clusters.nearest_family(5 * np.eye(8)[:2]) == ["gan", "diffusion"]


@pytest.mark.parametrize("detector", [Probe, RelativeAnomaly, ClusterAffinity])
def test_one_class_is_an_error(detector):
    with pytest.raises(ValueError, match="two classes"):
        detector().fit(FEATURES, np.zeros(400))
