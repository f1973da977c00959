"""Measures what laundering, dubbing and splicing do to a bundle, on a manifest's test rows.

The manifest needs a `kind` column. Dubbing needs ffmpeg.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import authenticity
from authenticity.datasets import Example, load_examples
from authenticity.datasets.table import read_rows
from authenticity.evaluation.metrics import auc
from authenticity.media import RATE_HZ, read_picture, read_sound, read_text
from authenticity.records import Modality, Record, Verdict
from authenticity.training.damage import as_recognised, encode_sound

Change = Callable[[Path, Path], object]


def shared_picture(source: Path, out: Path) -> None:
    picture = read_picture(source)
    picture.thumbnail((640, 640), Image.Resampling.LANCZOS)
    picture.save(out, "JPEG", quality=65)


def captioned(source: Path, out: Path) -> None:
    picture = read_picture(source)
    place, size = (picture.width * 0.3, picture.height * 0.8), min(picture.size) / 12
    ImageDraw.Draw(picture).text(place, "real photo", "white", font_size=size)
    picture.save(out, "BMP")


def padded(source: Path, out: Path) -> None:
    picture = read_picture(source)
    ImageOps.expand(picture, min(picture.size) // 8, "white").save(out, "BMP")


def write_wav(samples: np.ndarray, out: Path) -> None:
    encode_sound(samples, out, "wav", "pcm_s16le", RATE_HZ, 256_000)


CONDITIONS: dict[str, dict[str, Change]] = {
    "image": {"640 px, JPEG 65": shared_picture, "caption": captioned, "white border": padded},
    "audio": {
        "Opus, 16 kbit/s": lambda source, out: encode_sound(
            read_sound(source, 600), out, "ogg", "libopus", RATE_HZ, 16_000
        ),
        "3 s of silence": lambda source, out: write_wav(
            np.pad(read_sound(source, 600), 3 * RATE_HZ), out
        ),
    },
    "text": {
        "no capitals or punctuation": lambda source, out: out.write_text(
            as_recognised(read_text(source))
        ),
        "Markdown and citations": lambda source, out: out.write_text(
            "> " + source.read_text().replace(". ", " [1]. ").replace(" the ", " **the** ")
        ),
    },
}


def flagged(record: Record) -> bool:
    return record.verdict is Verdict.LIKELY_SYNTHETIC


def compare(title: str, examples: list[Example], before: list[Record], after: list[Record]) -> None:
    labels = np.array([example.synthetic for example in examples])
    line = f"{title}: AUC"
    for records in (before, after):
        line += f" {auc(labels, [record.score or 0 for record in records]):.3f}"
    for name, rows in (("authentic", ~labels), ("synthetic", labels)):
        counts = (np.array(list(map(flagged, records)))[rows].sum() for records in (before, after))
        line += "; {} flagged {} {} of {}".format(name, *counts, rows.sum())
    opposite = {Verdict.LIKELY_SYNTHETIC, Verdict.LIKELY_AUTHENTIC}
    flips = sum({a.verdict, b.verdict} == opposite for a, b in zip(before, after, strict=True))
    print(f"{line}; {flips} verdicts reversed", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--count", type=int, default=200, help="files of each kind")
    options = parser.parse_args()
    rows = read_rows(options.manifest, required=("path", "kind"))
    kinds = {Path(row["path"]).name: row["kind"] for _, row in rows}
    examples = load_examples(options.manifest, "test")
    random.Random(0).shuffle(examples)
    scanner = authenticity.Scanner()

    def some(kind: str) -> list[Example]:
        return [e for e in examples if kinds[e.path.name] == kind][: options.count]

    def scan(sources: list[Path], change: Change) -> list[Record]:
        with tempfile.TemporaryDirectory() as folder:
            copies = [Path(folder, str(number)) for number in range(len(sources))]
            for source, copy in zip(sources, copies, strict=True):
                change(source, copy)
            return list(scanner.scan_many(copies))

    clean = {}
    for kind, changes in CONDITIONS.items():
        paths = [example.path for example in some(kind)]
        # A declaration would decide the clean file's verdict, and be lost in the copy.
        clean[kind] = [
            scanner.scan_image(read_picture(record.path or ""))
            if record.basis == "declaration"
            else record
            for record in scanner.scan_many(paths)
        ]
        for title, change in changes.items():
            compare(f"{kind}, {title}", some(kind), clean[kind], scan(paths, change))

    voices = list(zip(some("audio"), clean["audio"], strict=True))
    fakes = [(e.path, record) for e, record in voices if e.synthetic][:40]
    video = Path(__file__).parents[1] / "demo/files/real/cockatoo.mp4"

    def dub(voice: Path, out: Path) -> None:
        streams = ["-map", "0:v", "-map", "1:a", "-c:v", "copy", "-c:a", "flac", "-f", "matroska"]
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", video, "-i", voice, *streams, out], check=True
        )

    dubbed = scan([path for path, _ in fakes], dub)
    alone = sum(flagged(record) for _, record in fakes)
    print(f"of {len(fakes)} voices, {alone} flagged alone and {sum(map(flagged, dubbed))} dubbed")

    real = [e.path for e, _ in voices if not e.synthetic]
    caught = [e.path for e, r in voices if e.synthetic and flagged(r)]
    caught = [path for path in caught if len(read_sound(path, 6)) == 6 * RATE_HZ][:20]

    def splice(voice: Path, out: Path) -> None:
        """Into the middle of a minute of authentic clips."""
        clips = [read_sound(path, 20) for path in random.Random(voice.name).sample(real, 25)]
        minute = np.concatenate([clip / clip.std() for clip in clips])[: 60 * RATE_HZ]
        fake = read_sound(voice, 6)
        write_wav(np.insert(minute, 30 * RATE_HZ, fake / fake.std()), out)

    spliced = scan(caught, splice)
    placed = sum(
        any(s.modality is Modality.SPEECH and 25 <= s.start < s.end <= 41 for s in record.segments)
        for record in spliced
    )
    print(f"of {len(caught)} splices, {placed} placed and {sum(map(flagged, spliced))} flagged")


if __name__ == "__main__":
    main()
