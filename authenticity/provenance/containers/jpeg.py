"""A JPEG's segments before its pixels. What follows, such as a motion photo's video, is left."""

from collections.abc import Iterator

from authenticity.provenance.containers import exif, xmp
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_APP1, _APP11, _COMMENT, _START_OF_SCAN = 0xE1, 0xEB, 0xFE, 0xDA
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"


def tags(blob: Blob) -> Iterator[Tag]:
    extension = []
    for marker, start, size in _segments(blob):
        if marker == _COMMENT:
            yield text_tag("jpeg", "comment", blob.read(start, size))
        elif marker == _APP11 and b"jumdc2pa" in blob.read(start, 40):
            yield manifest_tag(blob.size)
        elif marker == _APP1:
            body = blob.read(start, size)
            if body.startswith(b"Exif\0"):
                yield from exif.block_tags(blob, body[6:])
            elif body.startswith(_XMP):
                yield from xmp.tags(body)
            elif body.startswith(_MORE_XMP):  # then a digest and a length, an offset, and text
                extension.append(body[len(_MORE_XMP) + 36 :])
    yield from xmp.tags(b"".join(piece[4:] for piece in sorted(extension)))


def _segments(blob: Blob) -> Iterator[tuple[int, int, int]]:
    at = 2
    while len(head := blob.read(at, 4)) == 4:
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # decoders skip padding between segments
            at += 1
        elif head[1] == _START_OF_SCAN:
            return
        else:
            size = int.from_bytes(head[2:])
            yield head[1], at + 4, size - 2
            at += 2 + size
