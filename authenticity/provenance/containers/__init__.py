"""Finds the metadata in a file, by its content.

Pictures are walked here and not through Pillow, which loads every metadata block whole, reaches a
PNG's later chunks only by decoding it, and gives up on the first fault.
"""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from authenticity.provenance.containers import bmff, exif, gif, jpeg, png, riff, streams
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag

READERS: dict[bytes, Callable[[Blob], Iterator[Tag]]] = {
    rb"\xff\xd8\xff": jpeg.tags,
    rb"\x89PNG\r\n\x1a\n": png.tags,
    rb"GIF8[79]a": gif.tags,
    rb"II[*+]\0|MM\0[*+]": exif.tags,
    rb"(RIFF|RF64)....(WEBP|WAVE|AVI )": riff.tags,
    rb"\0...(ftyp|moov|wide|free|JXL )|....mdat": bmff.tags,
    rb"ID3[\x02-\x04]\0": streams.id3_tags,
    rb"fLaC[\0\x80]|OggS\0|\x1a\x45\xdf\xa3|FORM....AIF[FC]|FLV\x01|0&\xb2u|caff\0": streams.tags,
}


def read_tags(file: BinaryIO) -> Iterator[Tag]:
    blob = Blob(file)
    head = blob.read(0, 16)
    for signature, reader in READERS.items():
        if re.match(signature, head, re.DOTALL):
            return reader(blob)
    return iter(())
