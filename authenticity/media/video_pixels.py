"""A decoded video frame as an upright RGB picture in standard dynamic range."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import Interpolation
from PIL import Image, ImageFilter

from authenticity.media.pixels import check_size, upright
from authenticity.media.reading import Reading

# FFmpeg's quicker defaults round differently on each processor, and the judges see single pixels.
EXACT = (
    Interpolation.BILINEAR
    | Interpolation.ACCURATE_RND
    | Interpolation.BITEXACT
    | Interpolation.FULL_CHR_H_INT
)
# EXIF orientations, by the signs of a display matrix's a, b, c and d.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
HDR_CURVES = {16: "PQ", 18: "HLG"}  # by their codes in ITU-T H.273
WHITE_NITS = 203  # ITU-R BT.2408
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def picture_from(frame: av.VideoFrame, reading: Reading) -> Image.Image:
    check_size((frame.width, frame.height), reading.limits.video_pixels)
    rgb = frame.reformat(format="rgb24", interpolation=EXACT, threads=1)
    picture = Image.fromarray(rgb.to_ndarray())
    reading.converted(f"{frame.format.name} to 8-bit RGB")
    if frame.decode_error_flags:
        reading.note("the video is damaged in places, which the decoder has patched over")
    if curve := HDR_CURVES.get(frame.color_trc):
        reading.converted(f"{curve} high dynamic range tone-mapped to standard range")
        picture = picture.filter(_tone_map(curve))
    return upright(picture, _orientation(frame), reading)


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    signs = np.sign(corner) * (np.abs(corner) > np.abs(corner).max() / 8)
    return ORIENTATIONS.get(tuple(signs.astype(int).tolist()), 1)


@cache
def _tone_map(curve: str) -> ImageFilter.Color3DLUT:
    """The transfer functions of ITU-R BT.2100, then a soft shoulder for the highlights."""
    steps = np.linspace(0, 1, 52)
    signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)
    if curve == "PQ":
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        nits = 1000 * scene * (scene @ [0.2627, 0.6780, 0.0593])[..., None] ** 0.2
    light = (nits / WHITE_NITS @ BT2020_TO_BT709.T).clip(0)
    light = np.where(light <= 0.5, light, 0.5 + np.tanh(2 * light - 1) / 2)
    return ImageFilter.Color3DLUT(len(steps), (light ** (1 / 2.2)).astype(np.float32))
