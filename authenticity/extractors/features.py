"""Keeps representations on disk, so that an interrupted `fit` or `evaluate` resumes."""

import hashlib
import pickle
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from authenticity.extractors.backbones import VERSION, States
from authenticity.extractors.representer import TRANSCRIBER_PIN, Representer, Span
from authenticity.extractors.store import cache_folder
from authenticity.media import Part, Summary
from authenticity.records import Status

# One backbone's states for one span: their names, their sizes, and their values end to end.
Packed = tuple[list[str], list[int], np.ndarray]


class FeatureCache:
    """Each backbone's states are stored by themselves, so that changing one keeps the others."""

    def __init__(self, representer: Representer) -> None:
        self._representer = representer
        transcriber = representer.pins.get(TRANSCRIBER_PIN)
        settings = f"{VERSION} {sorted(representer.most.items())} {transcriber and transcriber.key}"
        self._folder = cache_folder() / "features" / _digest(settings)[:16]

    def represent(
        self, path: Path, decode: Callable[[], Iterable[Part | Summary]], variant: str = ""
    ) -> tuple[list[Span], Summary]:
        """`variant` names whatever `decode` does to the file at `path` first."""
        entry = _entry(path, variant)
        spans, summary = self._load("outline", entry) or ([], None)
        pins = self._representer.pins
        needed = {name for span in spans for name in self._representer.backbones(span.modality)}
        stored = {name: found for name in needed if (found := self._load(pins[name].key, entry))}
        if summary is None or needed - stored.keys():
            *made, summary = self._representer.represent(decode(), skip=stored)
            spans = [span for span in made if isinstance(span, Span)]
            assert isinstance(summary, Summary)
            # These depend on the moment and on the limits, not on the file alone.
            if summary.gap and summary.gap.status in (Status.FAILED, Status.REFUSED):
                return [], summary
            for name in {name for span in spans for name in span.states}:
                stored[name] = [_pack(span.states[name]) for span in spans if name in span.states]
                self._save(pins[name].key, entry, stored[name])
            self._save("outline", entry, ([replace(span, states={}) for span in spans], summary))
        for span in spans:
            for name in self._representer.backbones(span.modality):
                span.states[name] = _unpack(stored[name].pop(0))
        return spans, summary

    def _load(self, shelf: str, entry: str) -> Any:
        try:
            return pickle.loads((self._folder / shelf / entry).read_bytes())
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return None

    def _save(self, shelf: str, entry: str, value: object) -> None:
        folder = self._folder / shelf
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as partial:
            pickle.dump(value, partial)
        Path(partial.name).replace(folder / entry)


def _entry(path: Path, variant: str) -> str:
    """Named by content, so that a moved corpus is still cached and an edited file is not."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return _digest(hashlib.file_digest(file, "sha256").hexdigest() + variant)
    except OSError:
        pass  # decoding will say why it can't be read
    return _digest(f"unreadable {path.absolute()!r}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _pack(states: States) -> Packed:
    values = np.concatenate(list(states.values()), dtype=np.float16)
    return list(states), [len(state) for state in states.values()], values


def _unpack(packed: Packed) -> States:
    names, sizes, values = packed
    return dict(zip(names, np.split(values, np.cumsum(sizes)[:-1]), strict=True))
