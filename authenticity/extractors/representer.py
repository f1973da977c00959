"""The one path from decoded parts to representations, for scanning and fitting alike."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from authenticity.extractors.backbones import BACKBONES, Pin, States
from authenticity.extractors.embedders import load_embedder
from authenticity.extractors.transcriber import MIN_SPEECH_S, Stretches, Transcriber, seconds
from authenticity.media import Frame, Gap, Part, Passage, SpeechWindow, Summary, text_parts
from authenticity.records import AuthenticityError, Modality, Status

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
TRANSCRIBER_PIN = "transcriber"
STRETCHES = 4
RETRY_S = 30.0  # so that the parts queued behind a failed download do not each try it again

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Span:
    """One part as the backbones see it."""

    modality: Modality
    start: float
    end: float
    weight: float  # how much it holds: one frame, seconds of speech, or words
    states: dict[str, States]  # by backbone


def modality_of(part: Part) -> Modality:
    by_type = {Frame: Modality.VISUAL, SpeechWindow: Modality.SPEECH, Passage: Modality.TRANSCRIPT}
    return by_type[type(part)]


class Representer:
    """Thread-safe. A model is loaded when the first part that needs it arrives.

    Speech is transcribed if the transcriber is among the pins. `most` limits the parts described
    for each modality of a file.
    """

    def __init__(self, pins: Iterable[Pin], most: Mapping[Modality, int] | None = None) -> None:
        self.pins = {pin.name: pin for pin in pins}
        self.most = most or {}
        self._models: dict[str, Any] = {}
        self._failure: tuple[float, AuthenticityError] | None = None
        self._locks = {name: threading.Lock() for name in self.pins}
        self._pool = ThreadPoolExecutor(CORES, "inference")

    def represent(
        self, parts: Iterable[Part | Summary], skip: Collection[str] = ()
    ) -> Iterator[Span | Summary]:
        """The spans in order, then the summary. The backbones in `skip` are not run."""
        running: deque[tuple[Part, dict[str, Future[States]]]] = deque()
        taken: Counter[Modality] = Counter()
        for part in self._with_transcript(parts):
            # Decoding runs ahead just far enough to keep every core busy.
            while running and (len(running) > CORES or isinstance(part, Summary)):
                yield _span(*running.popleft())
            if isinstance(part, Summary):
                yield part
                continue
            taken[modality := modality_of(part)] += 1
            if taken[modality] <= self.most.get(modality, taken[modality]):
                names = [name for name in self.backbones(modality) if name not in skip]
                jobs = {name: self._pool.submit(self._run, name, part) for name in names}
                running.append((part, jobs))

    def backbones(self, modality: Modality) -> list[str]:
        return [n for n, b in BACKBONES.items() if b.modality is modality and n in self.pins]

    def _run(self, name: str, argument: object) -> Any:
        with self._locks[name]:
            if name not in self._models:
                self._models[name] = self._load(self.pins[name])
        return self._models[name](argument)

    def _load(self, pin: Pin) -> object:
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1]
        try:
            return Transcriber(pin, CORES) if pin.name == TRANSCRIBER_PIN else load_embedder(pin)
        except AuthenticityError as error:
            self._failure = time.monotonic() + RETRY_S, error
            raise

    def _with_transcript(self, parts: Iterable[Part | Summary]) -> Iterator[Part | Summary]:
        stretches = Stretches(STRETCHES)
        for part in parts:
            if isinstance(part, SpeechWindow):
                stretches.add(part)
            if isinstance(part, Summary) and stretches.kept and not part.gap:
                yield from self._transcript(stretches.kept, part)
            else:
                yield part

    def _transcript(
        self, stretches: list[list[SpeechWindow]], summary: Summary
    ) -> Iterator[Part | Summary]:
        def without(reason: str) -> Summary:
            gap = Gap(Status.INSUFFICIENT, reason)
            return replace(summary, gaps=summary.gaps | {Modality.TRANSCRIPT: gap})

        stretches = [stretch for stretch in stretches if seconds(stretch) >= MIN_SPEECH_S]
        stretches = stretches[: self.most.get(Modality.TRANSCRIPT)]
        if TRANSCRIBER_PIN not in self.pins:
            yield without("not transcribed")
            return
        if not stretches:
            yield without(f"under {MIN_SPEECH_S:g} s of speech is too little to judge the words")
            return
        texts = self._pool.map(lambda stretch: self._run(TRANSCRIBER_PIN, stretch), stretches)
        heard_s, words, reason = 0.0, 0, "the speech is not in English"
        for stretch, text in zip(stretches, texts, strict=True):
            for part in text_parts(text) if text else ():
                if isinstance(part, Passage):
                    heard_s, words = heard_s + seconds(stretch), words + len(part.text.split())
                    yield replace(part, start=stretch[0].start, end=stretch[-1].end)
                elif isinstance(part, Summary) and part.gap:
                    reason = part.gap.reason
        covered = {Modality.TRANSCRIPT: f"{words} words transcribed from {heard_s:.0f} s of speech"}
        yield replace(summary, covered=summary.covered | covered) if words else without(reason)


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, lazily and in order, with enough files under way that decoding overlaps inference."""
    lanes = CORES + 1
    pool = ThreadPoolExecutor(lanes, "file")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            while running and (len(running) >= 4 * lanes or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _span(part: Part, jobs: dict[str, Future[States]]) -> Span:
    weight = 1.0
    if isinstance(part, SpeechWindow):
        weight = seconds([part])
    elif isinstance(part, Passage):
        weight = len(part.text.split())
    states = {name: job.result() for name, job in jobs.items()}
    return Span(modality_of(part), part.start, part.end, weight, states)
