"""Times each kind, and open_clip's ViT-L/14 on the same pictures in the same run.

Needs ffmpeg, to loop the demo's files into a minute and an hour.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

import authenticity
from authenticity.datasets import load_examples, walk
from authenticity.extractors.representer import CORES
from authenticity.media import read_picture

DEMO = Path(__file__).parents[1] / "demo/files"
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic"}
BATCH = 8


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def scan_all(scanner: authenticity.Scanner, paths: list[Path]) -> None:
    for record in scanner.scan_many(paths):
        if record.status not in ("scored", "insufficient"):
            sys.exit(f"{record.path}: {record.reason}")


def pick_pictures(source: Path, count: int) -> list[Path]:
    paths = [e.path for e in load_examples(source, "test")] if source.is_file() else walk([source])
    pictures = [path for path in paths if path.suffix.lower() in SUFFIXES]
    random.Random(0).shuffle(pictures)
    return (pictures * count)[:count]


def large_model_s(paths: list[Path]) -> float:
    """Seconds for each picture, leaving its decoding out. Random weights cost the same."""
    import open_clip
    import torch

    torch.set_num_threads(CORES)
    model, _, prepare = open_clip.create_model_and_transforms("ViT-L-14")
    pixels = torch.stack([prepare(read_picture(path)) for path in paths])
    with torch.inference_mode():
        model.eval().encode_image(pixels[:1])
        return timed(lambda: list(map(model.encode_image, pixels.split(BATCH)))) / len(paths)


def command(path: Path) -> tuple[float, float]:
    """Seconds for a whole `authenticity scan`, and its peak gigabytes, workers included."""
    start, peak = time.perf_counter(), 0
    call = [sys.executable, "-m", "authenticity", "scan", str(path)]
    process = psutil.Popen(call, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"scanning {path} failed")
    return time.perf_counter() - start, peak / 1e9


def looped(out: Path, seconds: int, sources: list[Path], options: str) -> Path:
    inputs = [word for source in sources for word in ("-stream_loop", "-1", "-i", str(source))]
    call = ["ffmpeg", "-v", "error", *inputs, "-t", str(seconds), *options.split(), str(out)]
    subprocess.run(call, check=True)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="?", default=DEMO, help="folder or manifest")
    parser.add_argument("--count", type=int, default=48, help="pictures to time")
    parser.add_argument("--no-hour", action="store_true", help="skip the hour of video")
    options = parser.parse_args()
    pictures = pick_pictures(options.pictures, options.count)
    scanner, silent = authenticity.Scanner(), authenticity.Scanner(transcript=False)
    reading, essay = DEMO / "real/reading.flac", DEMO / "fake/essay.txt"
    scan_all(scanner, [*pictures[:BATCH], reading, essay, DEMO / "fake/dubbed-cockatoo.mp4"])
    scan_all(silent, [reading])
    print(f"{CORES} cores; load {os.getloadavg()[0]:.1f}")

    ours = timed(partial(scan_all, scanner, pictures)) / len(pictures)
    large = large_model_s(pictures)
    print(f"picture: {ours * 1e3:.0f} ms; ViT-L/14: {large * 1e3:.0f} ms; {large / ours:.1f}x")
    print(f"100 words: {timed(partial(scan_all, scanner, [essay] * 50)) / 50 * 1e3:.0f} ms")
    with tempfile.TemporaryDirectory() as name:
        folder, h264 = Path(name), "-r 30 -s 1280x720 -pix_fmt yuv420p -preset veryfast"
        speech = looped(folder / "minute.flac", 60, [reading], "")
        video = looped(folder / "minute.mp4", 60, [DEMO / "real/cockatoo.mp4", reading], h264)
        for title, judging, path in (
            ("speech", scanner, speech),
            ("speech, no transcript", silent, speech),
            ("720p video with speech", scanner, video),
        ):
            seconds = timed(partial(scan_all, judging, [path]))
            print(f"a minute of {title}: {seconds:.1f} s; {60 / seconds:.0f}x real time")
        whole = {"picture": pictures[0], "text": essay, "minute of video": video}
        if not options.no_hour:
            whole["hour of video"] = looped(folder / "hour.mp4", 3600, [video], "-c copy")
        for title, path in whole.items():
            print("the command, on one {}: {:.1f} s; {:.2f} GB".format(title, *command(path)))


if __name__ == "__main__":
    main()
