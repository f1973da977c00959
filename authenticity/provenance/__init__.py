"""What a file declares about its own making: C2PA manifests and metadata. No model is needed."""

from authenticity.provenance.credentials import check_trust_anchors
from authenticity.provenance.inspection import inspect

__all__ = ["check_trust_anchors", "inspect"]
