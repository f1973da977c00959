"""A PNG's chunks, before and after its pixels."""

import contextlib
import struct
import zlib
from collections.abc import Iterator

from authenticity.provenance.containers import exif, stealth, xmp
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_CHANNELS = {2: 3, 6: 4}  # by colour type: RGB and RGBA
_PIECE = 1024


def tags(blob: Blob) -> Iterator[Tag]:
    for kind, start, size in _chunks(blob):
        if kind == b"caBX":
            yield manifest_tag(size)
        elif kind == b"eXIf":
            yield from exif.block_tags(blob, blob.read(start, size))
        elif kind in (b"tEXt", b"zTXt", b"iTXt", b"comf"):  # ComfyUI's own has tEXt's layout
            yield from _text(blob, kind, blob.read(start, size))
    if stealth.may_start(_first_column(blob)):
        yield from stealth.tags(blob, "PNG")


def _chunks(blob: Blob) -> Iterator[tuple[bytes, int, int]]:
    at = 8
    while len(head := blob.read(at, 8)) == 8 and head[4:].isalpha() and head[4:] != b"IEND":
        size = int.from_bytes(head[:4])
        yield head[4:], at + 8, size
        at += size + 12


def _text(blob: Blob, kind: bytes, body: bytes) -> Iterator[Tag]:
    keyword, _, value = body.partition(b"\0")
    name = keyword.decode("latin-1")
    if kind == b"zTXt":
        value = blob.inflate(value[1:])
    elif kind == b"iTXt":  # a flag, a method, a language and a translated keyword come first
        text = value[2:].split(b"\0", 2)[-1]
        value = blob.inflate(text) if value.startswith(b"\1") else text
    if name.startswith("Raw profile type "):  # ImageMagick's: a name, a length, then hex digits
        with contextlib.suppress(ValueError, IndexError):
            value = bytes.fromhex(value.split(None, 2)[2].decode())
    if name in ("XML:com.adobe.xmp", "Raw profile type xmp"):
        yield from xmp.tags(value)
    elif name in ("Raw profile type exif", "Raw profile type APP1"):
        yield from exif.block_tags(blob, value)
    else:
        yield text_tag("png", name, value)


def _first_column(blob: Blob) -> Iterator[bytes]:
    """The leftmost pixels from the top, inflating no more rows than are asked for."""
    width, height, depth, colour, interlaced = struct.unpack(
        ">IIBBxxB", blob.read(16, 13).ljust(13, b"\0")
    )
    if depth != 8 or colour not in _CHANNELS or width * height > stealth.MAX_PIXELS:
        return
    pixel = bytes(_CHANNELS[colour])
    rows_left = 1 if interlaced else height  # interlacing leaves only the first pixel in place
    inflater, row, skip = zlib.decompressobj(), b"", 0
    for piece in _pixel_data(blob):
        try:
            row += inflater.decompress(piece)
        except zlib.error:
            return
        while len(row) > skip + len(pixel):
            method, *stored = row[skip : skip + 1 + len(pixel)]
            # With nothing to its left, a pixel is predicted by none, half or all of the one above.
            halves = {2: 2, 3: 1, 4: 2}.get(method, 0)
            pixel = bytes((s + up * halves // 2) % 256 for s, up in zip(stored, pixel, strict=True))
            yield pixel
            if (rows_left := rows_left - 1) <= 0:
                return
            skip += 1 + width * len(pixel)
        row, skip = row[skip:], max(0, skip - len(row))


def _pixel_data(blob: Blob) -> Iterator[bytes]:
    for kind, start, size in _chunks(blob):
        if kind == b"IDAT":
            end = min(start + size, blob.size)
            yield from (blob.read(at, min(_PIECE, end - at)) for at in range(start, end, _PIECE))
