"""TIFF directories: a TIFF file's own, and the EXIF block of other formats."""

import struct
from collections.abc import Iterator

from authenticity.provenance.containers import xmp
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_TEXT = {
    0x010E: "ImageDescription",
    0x010F: "Make",
    0x0110: "Model",
    0x0131: "Software",
    0x013B: "Artist",
}
_XMP, _EXIF_DIRECTORY, _MAKER_NOTE, _USER_COMMENT, _C2PA = 0x02BC, 0x8769, 0x927C, 0x9286, 0xCD41


def block_tags(blob: Blob, block: bytes) -> Iterator[Tag]:
    # A picture converted from TIFF may keep the tag of a manifest that no longer belongs to it.
    found = tags(blob.part(block.removeprefix(b"Exif\0\0")))
    return (tag for tag in found if tag.source != "c2pa")


def tags(blob: Blob) -> Iterator[Tag]:
    for number, start, size in _entries(blob):
        if number in _TEXT:
            yield text_tag("exif", _TEXT[number], blob.read(start, size))
        elif number == _MAKER_NOTE and size < 16:  # a camera's is long and binary
            yield text_tag("exif", "MakerNote", blob.read(start, size))
        elif number == _USER_COMMENT:
            yield _user_comment(blob.read(start, size))
        elif number == _XMP:
            yield from xmp.tags(blob.read(start, size))
        elif number == _C2PA:
            yield manifest_tag(blob.size)


def _entries(blob: Blob) -> Iterator[tuple[int, int, int]]:
    """The number, offset and count of each entry, in every page's and EXIF directory."""
    head = blob.read(0, 16)
    if len(head) < 16 or head[:2] not in (b"II", b"MM"):
        return
    order = "<" if head[:2] == b"II" else ">"
    big = b"+" in head[2:4]  # BigTIFF
    counter, pointer = (struct.Struct(order + code) for code in ("QQ" if big else "HI"))
    entry = struct.Struct(order + ("HHQQ" if big else "HHII"))

    def read(field: struct.Struct, start: int) -> int:
        return field.unpack(blob.read(start, field.size).ljust(field.size, b"\0"))[0]

    pending, seen = [read(pointer, pointer.size)], {0}
    while pending:
        if (start := pending.pop()) in seen:
            continue
        seen.add(start)
        table = blob.read(start + counter.size, read(counter, start) * entry.size)
        end = start + counter.size
        for number, _, count, value in entry.iter_unpack(
            table[: len(table) - len(table) % entry.size]
        ):
            end += entry.size
            if number == _EXIF_DIRECTORY:
                pending.append(value)
            else:  # a short value lies in place of its offset
                yield number, value if count > pointer.size else end - pointer.size, count
        pending.append(read(pointer, end))


def _user_comment(value: bytes) -> Tag:
    charset, text = value[:8], value[8:]
    if charset == b"UNICODE\0":
        # Writers ignore the file's byte order. Settings hold ASCII, whose high bytes are zero.
        big_endian = text[::2].count(0) >= text[1::2].count(0)
        decoded = text.decode("utf-16-be" if big_endian else "utf-16-le", "replace")
        return Tag("exif", "UserComment", decoded.strip("\ufeff\0 "))
    return text_tag("exif", "UserComment", value.removeprefix(b"ASCII\0\0\0"))
