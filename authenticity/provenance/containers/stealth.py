"""Settings hidden in the low bits of pixels, as NovelAI and Automatic1111's extension write them.

The bits run down each column in turn: a 15-byte signature, a 32-bit count of bits, the payload.
"""

from collections.abc import Iterable, Iterator

from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, text_tag

MAX_PIXELS = 4096 * 4096
MAX_FILE_BYTES = 64 << 20
_SIGNATURES = {b"stealth_png": slice(3, 4), b"stealth_rgb": slice(0, 3)}  # with their channels
_LEADING_BITS = "".join(f"{byte:08b}" for byte in b"stealth_")


def may_start(first_column: Iterable[bytes]) -> bool:
    """Whether these pixels could begin a signature. The first one or two rule out most pictures."""
    candidates = [(channels, "") for channels in _SIGNATURES.values()]
    seen = False
    for pixel in first_column:
        seen = True
        extended = (
            (channels, bits + "".join(str(value & 1) for value in pixel[channels]))
            for channels, bits in candidates
        )
        candidates = [
            (channels, bits)
            for channels, bits in extended
            if bits and _LEADING_BITS.startswith(bits[: len(_LEADING_BITS)])
        ]
        if not candidates or any(len(bits) >= len(_LEADING_BITS) for _, bits in candidates):
            break
    return seen and bool(candidates)


def tags(blob: Blob, image_format: str) -> Iterator[Tag]:
    import numpy as np
    from PIL import Image

    if blob.size > MAX_FILE_BYTES:
        return
    with Image.open(blob.file, formats=[image_format]) as image:
        if image.width * image.height > MAX_PIXELS or image.mode not in ("RGB", "RGBA"):
            return
        columns = np.asarray(image).swapaxes(0, 1)  # (width, height, channels)
    for signature, channels in _SIGNATURES.items():
        hidden = np.packbits(columns[..., channels] & 1).tobytes()
        if hidden.startswith(signature):
            payload = hidden[19 : 19 + int.from_bytes(hidden[15:19]) // 8]
            packed = hidden[11:15] == b"comp"
            yield text_tag("pixels", "parameters", blob.inflate(payload) if packed else payload)
