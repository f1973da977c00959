"""Text that remembers where each of its characters came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Replacement = str | Callable[[re.Match[str]], str]


@dataclass(frozen=True, eq=False)
class Traced:
    text: str
    offsets: np.ndarray  # (len(text),) each character's place in the original

    @classmethod
    def of(cls, text: str) -> "Traced":
        return cls(text, np.arange(len(text), dtype=np.int32))

    def sub(self, pattern: str, new: Replacement = "") -> "Traced":
        """As `re.sub` in multi-line mode, with `new` taken literally."""
        edits: list[int] = []  # flat triples: start, end, new length

        def replace(match: re.Match[str]) -> str:
            text = new if isinstance(new, str) else new(match)
            if len(text) != match.end() - match.start():
                edits.extend((*match.span(), len(text)))
            return text

        text = re.sub(pattern, replace, self.text, flags=re.MULTILINE)
        if not edits:
            return Traced(text, self.offsets)
        starts, ends, lengths = np.array(edits).reshape(-1, 3).T
        # New text takes the first places of what it replaces, and the last again if it is longer.
        marks = np.zeros(len(self.text) + 1, np.int8)
        marks[np.minimum(starts + lengths, ends)] += 1
        marks[ends] -= 1
        copies = 1 - marks.cumsum(dtype=np.int32)[:-1]
        copies[ends - 1] += (lengths - (ends - starts)).clip(0)
        return Traced(text, self.offsets.repeat(copies))
