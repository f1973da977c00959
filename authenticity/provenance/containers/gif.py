"""A GIF's extension blocks."""

import contextlib
import io
from collections.abc import Iterator

from authenticity.provenance.containers import xmp
from authenticity.provenance.containers.blob import Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_WINDOW = 1 << 19


def tags(blob: Blob) -> Iterator[Tag]:
    from PIL.GifImagePlugin import GifImageFile

    # Frames can be skipped only 255 bytes at a time, and writers put metadata at either end.
    head = blob.read(0, _WINDOW)
    ends = head + blob.read(max(_WINDOW, blob.size - _WINDOW), _WINDOW)
    if b"!\xff\x0bC2PA_GIF" in head:
        yield manifest_tag(blob.size)
    yield from xmp.tags(ends.partition(b"!\xff\x0bXMP DataXMP")[2])
    with contextlib.suppress(SyntaxError, EOFError):
        yield text_tag("gif", "comment", GifImageFile(io.BytesIO(head)).info.get("comment", b""))
