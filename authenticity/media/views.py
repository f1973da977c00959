"""Reduces an upright picture to what the picture judges look at."""

import numpy as np
from PIL import Image

from authenticity.media.parts import Frame

VIEW = 224
PATCH = 64
GRID = 4
# Patches start on the 16-pixel grid of JPEG and video blocks and of generators' latents.
ALIGN = 16
BLANK_SPREAD = 2.0  # grey levels


def frame_from(picture: Image.Image, start: float = 0.0, end: float = 0.0) -> Frame | None:
    """The views of an upright RGB picture, or None if it is blank."""
    side = min(picture.size)
    left, top = (picture.width - side) / 2, (picture.height - side) / 2
    box = (left, top, left + side, top + side)
    view = np.asarray(picture.resize((VIEW, VIEW), Image.Resampling.BICUBIC, box, reducing_gap=2))
    if view[::2, ::2].std(axis=(0, 1)).max() < BLANK_SPREAD:
        return None
    return Frame(start, end, view, _patches(picture))


def _patches(picture: Image.Image) -> np.ndarray:
    if min(picture.size) < PATCH:
        picture = picture.resize((max(picture.width, PATCH), max(picture.height, PATCH)))
    corners = [(x, y) for y in _offsets(picture.height) for x in _offsets(picture.width)]
    return np.stack([np.asarray(picture.crop((x, y, x + PATCH, y + PATCH))) for x, y in corners])


def _offsets(length: int) -> list[int]:
    """Spread over the inner part, since borders hold bars, captions and watermarks."""
    return [int((length - PATCH) * at) // ALIGN * ALIGN for at in np.linspace(0.15, 0.85, GRID)]
