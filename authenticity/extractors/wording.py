"""Which words a passage uses, and how it varies them, blind to letter case and punctuation."""

import re
import zlib
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from authenticity.media.parts import Passage

BUCKETS = 2048


def describe(passage: Passage) -> dict[str, np.ndarray]:
    words = re.findall(r"\w+", passage.text.lower().replace("'", ""))
    endings = [word[-3:] if len(word) > 4 else word for word in words]
    return {"0.words": _hashed(words), "0.pairs": _hashed(map(" ".join, pairwise(endings)))}


def _hashed(terms: Iterable[str]) -> np.ndarray:
    buckets = np.array([zlib.crc32(term.encode()) % BUCKETS for term in terms], np.intp)
    return np.sqrt(np.bincount(buckets, minlength=BUCKETS) / max(len(buckets), 1))
