"""Completes a file's record from what the panels found and what the file declares."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from authenticity.fusion.calibration import LEADING, Calibration, panel_kind
from authenticity.fusion.panel import Evidence
from authenticity.media import Gap, Summary
from authenticity.records import (
    DEFAULT_FPR,
    Basis,
    Declaration,
    Kind,
    Modality,
    ModalityResult,
    Record,
    Segment,
    Status,
    Verdict,
)

NO_JUDGES = Gap(Status.UNSUPPORTED, "the bundle was not fitted on this kind of content")


def too_small(fpr: float, smallest: float) -> str:
    return (
        f"an fpr of {fpr:g} is below {smallest:g}, the smallest that the bundle's data supports; "
        "run `authenticity calibrate` on more authentic files"
    )


def conclude(
    bundle: str,
    summary: Summary,
    evidence: Mapping[Modality, Evidence],
    calibration: Calibration,
    fpr: float,
) -> Record:
    gaps = dict.fromkeys(summary.covered, NO_JUDGES) | summary.gaps
    record = Record(
        None,
        summary.sha256,
        bundle,
        summary.kind,
        Status.FAILED,
        modalities={name: ModalityResult(gap.status, gap.reason) for name, gap in gaps.items()},
        provenance=summary.provenance,
        media=summary.media,
    )
    if gap := summary.gap or _obstacle(record, evidence, calibration, fpr):
        # Parts that were read before the file was given up were never judged.
        modalities = {m: result for m, result in record.modalities.items() if m in summary.gaps}
        record = replace(record, status=gap.status, reason=gap.reason, modalities=modalities)
    else:
        record = _scored(record, summary, evidence, calibration, fpr)
    return _with_declaration(record)


def _obstacle(
    record: Record, evidence: Mapping[Modality, Evidence], calibration: Calibration, fpr: float
) -> Gap | None:
    if record.kind not in calibration.thresholds:
        return NO_JUDGES
    assert record.kind
    if not evidence.keys() & {LEADING[record.kind], Modality.SPEECH}:
        return NO_JUDGES
    if not all(math.isfinite(found.score) for found in evidence.values()):
        return Gap(Status.FAILED, "a judge gave no finite score")
    if fpr != DEFAULT_FPR and fpr < (smallest := calibration.thresholds[record.kind].fprs[0]):
        return Gap(Status.REFUSED, too_small(fpr, smallest))
    return None


def _scored(
    record: Record,
    summary: Summary,
    evidence: Mapping[Modality, Evidence],
    calibration: Calibration,
    fpr: float,
) -> Record:
    kind = record.kind
    assert kind
    thresholds = calibration.thresholds[kind]
    fpr = max(fpr, thresholds.fprs[0])
    deciding = calibration.deciding(kind, {name: found.score for name, found in evidence.items()})
    score = max(deciding.values())

    modalities, segments, accusing = dict(record.modalities), [], []
    for name, found in evidence.items():
        judged_as = panel_kind(kind, name)
        scale, own = calibration.scales[judged_as], calibration.thresholds[judged_as]
        modalities[name] = ModalityResult(
            Status.SCORED,
            score=scale(found.score),
            log10_lr=own.capped(scale(found.score)),
            covered=summary.covered.get(name),
            unfamiliar=found.unfamiliar,
            judges=found.judges,
        )
        # A voice that would be flagged as a recording is flagged in a video too.
        bar = min(thresholds.at(fpr), own.at(fpr))
        if name in deciding and deciding[name] > bar:
            accusing.append(name)
        if kind is not Kind.IMAGE:
            spans = [(start, end, scale(value)) for start, end, value in found.spans]
            suspect = _suspect(spans, own.at(fpr))
            segments += [Segment(name, start, end, own.capped(top)) for start, end, top in suspect]

    strange = [name for name in deciding if evidence[name].unfamiliar]
    unexamined = [
        name
        for name, result in modalities.items()
        if result.status not in (Status.SCORED, Status.INSUFFICIENT)
        and name is not Modality.TRANSCRIPT
    ]
    verdict, reason = Verdict.INCONCLUSIVE, None
    if set(accusing) - set(strange):
        verdict = Verdict.LIKELY_SYNTHETIC
    elif strange:
        reason = f"the {strange[0]} content is unlike anything that the bundle was fitted on"
    elif unexamined:
        reason = f"the {unexamined[0]} content was not examined: {modalities[unexamined[0]].reason}"
    elif score < min(0, thresholds.clear_below):
        verdict = Verdict.LIKELY_AUTHENTIC
    log10_lr = thresholds.capped(score)
    return replace(
        record,
        status=Status.SCORED,
        reason=reason,
        score=score,
        log10_lr=log10_lr,
        authenticity=1 / (1 + 10**log10_lr),
        verdict=verdict,
        fpr=fpr,
        modalities={name: modalities[name] for name in Modality if name in modalities},
        segments=tuple(segments),
    )


def _suspect(
    spans: list[tuple[float, float, float]], threshold: float
) -> Iterator[tuple[float, float, float]]:
    """Runs of raised spans that stand out even allowing for how many such runs the file holds."""
    for raised, members in groupby(spans, lambda span: span[2] > threshold / 2):
        run = list(members)
        top = max(score for *_, score in run)
        if raised and top - math.log10(len(spans) / len(run)) > threshold:
            yield run[0][0], run[-1][1], top


def _with_declaration(record: Record) -> Record:
    provenance = record.provenance
    if provenance.declaration is Declaration.NONE:
        return record
    trusted = any(f.trusted and f.declaration is not Declaration.NONE for f in provenance.findings)
    if record.verdict is Verdict.LIKELY_AUTHENTIC and not trusted:
        reason = (
            "no trusted signer backs its claim to be generated, and its content looks authentic"
        )
        return replace(record, verdict=Verdict.INCONCLUSIVE, basis=Basis.DECLARATION, reason=reason)
    return replace(record, verdict=Verdict.LIKELY_SYNTHETIC, basis=Basis.DECLARATION)
