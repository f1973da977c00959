"""Decoding in the caller's own process: of content in memory, and of files for training.

Each reader is imported at need, so that importing the package stays quick.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from authenticity.media.files import require_regular
from authenticity.media.limits import DEFAULT_LIMITS, Limits
from authenticity.media.parts import RATE_HZ, Part, Summary
from authenticity.media.reading import Reading, UnreadableError, gap_from
from authenticity.records import Kind, Modality, UsageError

if TYPE_CHECKING:
    from PIL import Image

MAX_CHANNELS = 64


def picture_parts(
    image: "Image.Image | np.ndarray", limits: Limits = DEFAULT_LIMITS
) -> Iterator[Part | Summary]:
    """An array is (height, width), or (height, width, channels) in RGB order."""
    from PIL import Image

    from authenticity.media import pictures, pixels

    if isinstance(image, np.ndarray):
        if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise UsageError(f"a picture is (height, width, up to 4 channels), not {image.shape}")
        image = Image.fromarray(
            pixels.to_bytes(image[..., 0] if image.shape[2:] == (1,) else image)
        )
    if not isinstance(image, Image.Image):
        raise UsageError(f"a picture is a Pillow image or an array, not {type(image).__name__}")
    reading = Reading(limits)
    pages = (pictures.still(page, reading) for page in [image])
    return reading.summarised(reading.modality(Modality.VISUAL, pictures.frames(pages, reading)))


def waveform_parts(
    samples: np.ndarray, rate_hz: int, limits: Limits = DEFAULT_LIMITS
) -> Iterator[Part | Summary]:
    """`samples` is mono, or has its channels on the shorter of two axes."""
    from authenticity.media import sound, speech

    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise UsageError(f"a waveform is a 1-D or 2-D array of numbers, not {samples.shape}")
    if not rate_hz >= 1:
        raise UsageError(f"the sample rate must be positive, not {rate_hz}")
    if samples.ndim == 1 or not samples.size:
        samples = samples.reshape(samples.size, 1)
    elif samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.shape[1] > MAX_CHANNELS:
        raise UsageError(f"a waveform has at most {MAX_CHANNELS} channels, not {samples.shape[1]}")
    reading = Reading(limits, kind=Kind.AUDIO)
    reading.describe(sample_rate_hz=int(rate_hz), channels=samples.shape[1])
    windows = speech.windows(sound.waveform_blocks(samples, int(rate_hz), reading), reading)
    return reading.summarised(reading.modality(Modality.SPEECH, windows))


def text_parts(text: str, limits: Limits = DEFAULT_LIMITS) -> Iterator[Part | Summary]:
    from authenticity.media import documents

    if not isinstance(text, str):
        raise UsageError(f"a text is a str, not {type(text).__name__}")
    reading = Reading(limits, kind=Kind.TEXT)
    passages = documents.string_passages(text, reading)
    return reading.summarised(reading.modality(Modality.TRANSCRIPT, passages))


def read_picture(path: str | PathLike[str]) -> "Image.Image":
    """Upright and in RGB. Of an animation, the first of the frames that a scan examines."""
    from authenticity.media import pictures

    with _reading(path) as reading:
        return next(pictures.file_pages(Path(path), reading))


def read_sound(path: str | PathLike[str], max_s: float) -> np.ndarray:
    """The start of a recording or of a video's sound, pauses included: 16 kHz mono float32."""
    from authenticity.media import recordings, sound

    blocks, length = [np.empty(0, np.float32)], 0
    with _reading(path) as reading:
        track = recordings.survey(Path(path), reading).voice
        if track is None:
            raise UnreadableError(*astuple(reading.gaps[Modality.SPEECH]))
        for block in sound.file_blocks(Path(path), track, reading):
            blocks.append(block)
            if (length := length + len(block)) >= max_s * RATE_HZ:
                break
    return np.concatenate(blocks)[: round(min(length, max_s * RATE_HZ))]


def read_text(path: str | PathLike[str]) -> str:
    """The stripped and normalised words that a scan splits into passages."""
    from authenticity.media import documents, passages

    with _reading(path) as reading:
        return passages.normalised(documents.file_text(Path(path), reading), reading).text


@contextmanager
def _reading(path: str | PathLike[str]) -> Iterator[Reading]:
    """Whatever is wrong with the file is raised as `UnreadableError`."""
    try:
        require_regular(Path(path))
        yield Reading()
    except Exception as error:
        raise UnreadableError(*astuple(gap_from(error))) from error
