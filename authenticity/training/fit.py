"""Fits a bundle, or adapts one's thresholds, from the rows that are not held out."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from authenticity.bundle import SHIPPED, Bundle
from authenticity.datasets import Example, load_examples
from authenticity.extractors.backbones import Pin, layer_of
from authenticity.extractors.representer import TRANSCRIBER_PIN
from authenticity.fusion.calibration import LEADING
from authenticity.fusion.panel import Panel
from authenticity.progress import Progress, silently
from authenticity.records import DEFAULT_FPR, Kind, Modality, UsageError, check_fpr
from authenticity.scanner import PathLike, weigh
from authenticity.training.panels import fit_panel
from authenticity.training.pins import pin_backbones
from authenticity.training.samples import Sample, extract, limit_sources
from authenticity.training.thresholds import FEWEST, Scored, fit_calibration

log = logging.getLogger("authenticity")

# The kinds whose files teach each kind's probes.
TEACHERS = {
    Kind.IMAGE: {Kind.IMAGE},
    Kind.VIDEO: {Kind.VIDEO, Kind.IMAGE},
    Kind.AUDIO: {Kind.AUDIO, Kind.VIDEO},
    Kind.TEXT: {Kind.TEXT},
}


def fit(
    source: PathLike,
    out: PathLike,
    *,
    most_per_source: int | None = None,
    progress: Progress = silently,
) -> Bundle:
    """Fits judges, fusion and thresholds for each kind in `source`, and saves them in `out`."""
    examples = _examples(source, out)
    if min(sum(e.synthetic is label for e in examples) for label in (False, True)) < FEWEST:
        raise UsageError(f"fitting needs at least {FEWEST} authentic and {FEWEST} synthetic files")
    if most_per_source:
        examples = limit_sources(examples, most_per_source)
    # The shipped pins spare measuring and exporting the same backbones again.
    pins = pin_backbones(examples, Bundle.load().pins if SHIPPED.is_dir() else {})
    samples = list(progress(extract(examples, pins, fitting=True), len(examples), "Reading"))
    _report_gaps(samples)
    bundle = fit_samples([s for s in samples if not s.summary.gap], pins, progress)
    bundle.save(Path(out))
    return bundle


def fit_samples(samples: Sequence[Sample], pins: Iterable[Pin], progress: Progress) -> Bundle:
    kinds = [kind for kind in Kind if _can_fit(kind, samples)]
    if not kinds:
        raise UsageError(f"no kind has {FEWEST} usable files of each label")
    fitted = {
        kind: fit_panel(kind, _labelled(samples, TEACHERS[kind], LEADING[kind]))
        for kind in progress(kinds, len(kinds), "Fitting")
    }
    scored = [_score(s, {kind: f.blind_to(s) for kind, f in fitted.items()}) for s in samples]
    calibration, validation = fit_calibration(scored, kinds)
    for kind in kinds:
        by_source = fitted[kind].by_source
        validation[kind] = replace(validation[kind], validated_across_sources=by_source)
    panels = {kind: each.panel for kind, each in fitted.items()}
    listing = sorted(f"{sample.summary.sha256} {sample.example.synthetic}" for sample in samples)
    digest = hashlib.sha256("\n".join(listing).encode()).hexdigest()
    return Bundle(_cut(pins, panels), panels, calibration, validation, digest)


def calibrate(
    source: PathLike,
    out: PathLike,
    *,
    bundle: PathLike | None = None,
    fpr: float = DEFAULT_FPR,
    progress: Progress = silently,
) -> Bundle:
    """Adapts thresholds and ratios to `source`; thresholds alone, if its files are all authentic.

    The judges stay as they are, so the files must not be those that they were fitted on.
    """
    check_fpr(fpr)
    base, examples = Bundle.load(bundle), _examples(source, out)
    extracted = extract(examples, base.pins.values(), fitting=False)
    scored = [_score(s, base.panels) for s in progress(extracted, len(examples), "Scanning")]
    _report_gaps(file.sample for file in scored)
    calibration, validation = fit_calibration(scored, list(base.panels), base.calibration)
    if not validation:
        raise UsageError(f"no kind has the {FEWEST} usable authentic files that calibrating needs")
    for kind, found in validation.items():
        if (smallest := calibration.thresholds[kind].fprs[0]) > fpr:
            log.warning(
                f"{kind}: {found.authentic} authentic files are too few for an fpr of {fpr:g}, "
                f"which needs {round(3 / fpr)}; the bundle will use {smallest:g}"
            )
    adapted = replace(base, calibration=calibration, validation=base.validation | validation)
    adapted.save(Path(out))
    return adapted


def _examples(source: PathLike, out: PathLike) -> list[Example]:
    examples = load_examples(Path(source), "train")
    try:  # now, rather than after an hour's work
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write the bundle: {error}") from error
    return examples


def _report_gaps(samples: Iterable[Sample]) -> None:
    gaps = [(s.summary.gap, s.example.path) for s in samples if s.summary.gap]
    for status, count in Counter(gap.status for gap, _ in gaps).items():
        gap, path = next(pair for pair in gaps if pair[0].status is status)
        log.warning(f"left out {count} {status} files, such as {path}: {gap.reason}")


def _labelled(samples: Sequence[Sample], kinds: set[Kind], modality: Modality) -> list[Sample]:
    return [
        sample
        for sample in samples
        if sample.summary.kind in kinds
        and sample.spans_of(modality)
        and sample.label(modality) is not None
    ]


def _can_fit(kind: Kind, samples: Sequence[Sample]) -> bool:
    own = _labelled(samples, {kind}, LEADING[kind])
    synthetic = sum(bool(sample.label(LEADING[kind])) for sample in own)
    fewest = min(synthetic, sum(not sample.example.synthetic for sample in own))
    if own and fewest < FEWEST:
        log.warning(f"{kind}: not fitted, since it has under {FEWEST} usable files of a label")
    return fewest >= FEWEST


def _score(sample: Sample, panels: Mapping[Kind, Panel]) -> Scored:
    _, evidence = weigh(panels, [*sample.spans, sample.summary])
    scores = {modality: found.score for modality, found in evidence.items()}
    return Scored(replace(sample, spans=[]), scores)


def _cut(pins: Iterable[Pin], panels: Mapping[Kind, Panel]) -> dict[str, Pin]:
    """The pins that the panels use, each ending at its last chosen layer."""
    depths: dict[str, int] = {}
    for judge in (judge for panel in panels.values() for judge in panel.judges):
        depths[judge.name] = max(depths.get(judge.name, 0), *map(layer_of, judge.states))
    if Kind.AUDIO in panels and Kind.TEXT in panels:
        depths[TRANSCRIBER_PIN] = 0
    return {
        p.name: replace(p, depth=min(p.depth, depths[p.name])) for p in pins if p.name in depths
    }
