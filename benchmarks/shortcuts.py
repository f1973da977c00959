"""The test AUC of a baseline that sees only size, format, length and silence.

It is fitted on the same files as the bundle, damaged in the same way. Run it after `fit` and
`evaluate`, whose cached features it reads.
"""

import argparse
from pathlib import Path

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.pipeline import make_pipeline

from authenticity.bundle import Bundle
from authenticity.datasets import load_examples
from authenticity.evaluation.metrics import auc
from authenticity.records import Kind, Modality
from authenticity.training.pins import pin_backbones
from authenticity.training.samples import Sample, extract, limit_sources


def shortcuts(sample: Sample) -> dict[str, object]:
    media, speech = sample.summary.media, sample.spans_of(Modality.SPEECH)
    names = ("width", "height", "duration_s", "format", "sample_rate_hz", "channels", "words")
    return {name: getattr(media, name) or 0 for name in names} | {
        "shape": (media.width or 0) / (media.height or 1),
        "frame rate": (media.frames or 0) / (media.duration_s or 1),
        "leading silence": speech[0].start if speech else -1,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--most-per-source", type=int, default=300)
    options, pins = parser.parse_args(), Bundle.load().pins
    examples = limit_sources(load_examples(options.manifest, "train"), options.most_per_source)
    train = list(extract(examples, pin_backbones(examples, pins)))
    test = list(extract(load_examples(options.manifest, "test"), pins.values(), fitting=False))
    for kind in Kind:
        seen, unseen = ([s for s in split if s.summary.kind is kind] for split in (train, test))
        model = make_pipeline(
            DictVectorizer(sparse=False),
            HistGradientBoostingClassifier(max_depth=3, random_state=0),
        )
        model.fit(list(map(shortcuts, seen)), [s.example.synthetic for s in seen])
        scores = model.decision_function(list(map(shortcuts, unseen)))
        print(f"{kind}: {auc([s.example.synthetic for s in unseen], scores):.3f}")


if __name__ == "__main__":
    main()
