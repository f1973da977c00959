"""The chunks of WebP, WAV and AVI."""

from collections.abc import Iterator

from authenticity.provenance.containers import exif, stealth, streams, xmp
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_ALPHA_USED = 0x10


def tags(blob: Blob) -> Iterator[Tag]:
    at, lossless_alpha = 12, False
    while len(head := blob.read(at, 8)) == 8 and head[:1].isascii() and head[0] >= 0x20:
        kind, start, size = head[:4], at + 8, int.from_bytes(head[4:], "little")
        if kind == b"C2PA":
            yield manifest_tag(size)
        elif kind == b"EXIF":
            yield from exif.block_tags(blob, blob.read(start, size))
        elif kind in (b"XMP ", b"_PMX"):
            yield from xmp.tags(blob.read(start, size))
        elif kind == b"AIGC":
            yield text_tag("riff", "AIGC", blob.read(start, size))
        elif kind == b"VP8L":
            lossless_alpha = bool(blob.number(start + 4, 1) & _ALPHA_USED)
        at = start + size + size % 2
    if blob.read(8, 4) != b"WEBP":
        yield from streams.tags(blob)
    elif lossless_alpha:
        yield from stealth.tags(blob, "WEBP")
