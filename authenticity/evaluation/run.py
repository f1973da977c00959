"""Measures a bundle on labelled files."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from authenticity.datasets import Example, load_examples
from authenticity.evaluation.summary import Result, summarise
from authenticity.extractors.features import FeatureCache
from authenticity.extractors.representer import side_by_side
from authenticity.media import Decoders
from authenticity.progress import Progress, silently
from authenticity.records import UsageError
from authenticity.scanner import PathLike, Scanner


def evaluate(
    source: PathLike,
    *,
    split: str | None = "test",
    scanner: Scanner | None = None,
    out: PathLike | None = None,
    progress: Progress = silently,
) -> dict[str, dict[str, Any]]:
    """The figures for each kind, from content alone: declarations in metadata are not read.

    `out` gets them as `metrics.json`, and each file's label and record as `records.jsonl`.
    """
    examples, judging = load_examples(Path(source), split), scanner or Scanner()
    try:
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write the results: {error}") from error
    cache = FeatureCache(judging.representer)

    def examine(example: Example) -> Result:
        spans, summary = cache.represent(example.path, lambda: decoders.decode(example.path))
        return example, replace(judging.judge([*spans, summary]), path=str(example.path))

    with Decoders(judging.limits) as decoders:
        results = list(progress(side_by_side(examine, examples), len(examples), "Scanning"))
    figures = {kind: summarise(rows) for kind, rows in sorted(_by_kind(results).items())}
    if out is not None:
        Path(out, "metrics.json").write_text(json.dumps(figures, indent=1) + "\n")
        with Path(out, "records.jsonl").open("w") as lines:
            for example, record in results:
                label = {"synthetic": example.synthetic, "group": example.group}
                print(json.dumps(label | record.to_dict()), file=lines)
    return figures


def _by_kind(results: list[Result]) -> dict[str, list[Result]]:
    """A file too broken to have a kind still counts, among those with its extension."""
    seen = Counter((e.path.suffix.lower(), str(r.kind)) for e, r in results if r.kind)
    usual = {suffix: kind for (suffix, kind), _ in reversed(seen.most_common())}
    kinds = defaultdict(list)
    for example, record in results:
        kind = record.kind or usual.get(example.path.suffix.lower(), "unknown")
        kinds[str(kind)].append((example, record))
    return kinds
