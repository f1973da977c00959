"""The tags of sound and video files, through FFmpeg."""

import re
from collections.abc import Iterator

from authenticity.provenance.containers import xmp
from authenticity.provenance.containers.blob import MAX_BLOCK, Blob
from authenticity.provenance.tags import Tag, manifest_tag, text_tag

_OPTIONS = {
    # No playlist or concat list, and no means of opening anything else.
    "format_whitelist": "mov,matroska,ogg,flac,mp3,aac,wav,avi,aiff,asf,flv,caf",
    "protocol_whitelist": "none",
    # Opening a file would otherwise read and decode its first frames.
    "codec_whitelist": "none",
    "analyzeduration": "1",
    "max_probe_packets": "1",
    "export_all": "1",
    "export_xmp": "1",
}
_MANIFEST_FRAME = re.compile(rb"GEOB.{6,11}application/(x-c2pa-manifest-store|c2pa)\0", re.DOTALL)


def id3_tags(blob: Blob) -> Iterator[Tag]:
    # FFmpeg drops the GEOB frame that holds a manifest.
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(blob.read(6, 4))))
    for start in range(10, min(size, blob.size), MAX_BLOCK - 64):
        if _MANIFEST_FRAME.search(blob.read(start, size + 10 - start)):
            yield manifest_tag(blob.size)
            break
    yield from tags(blob)


def tags(blob: Blob) -> Iterator[Tag]:
    import av

    blob.file.seek(0)
    with av.open(blob.file, "r", options=_OPTIONS) as container:
        # Ogg keeps its comments with each stream.
        for metadata in (container.metadata, *(stream.metadata for stream in container.streams)):
            for name, value in metadata.items():
                raw = value[:MAX_BLOCK].encode(errors="replace")
                if name == "xmp":
                    yield from xmp.tags(raw)
                elif name == "id3v2_priv.XMP":  # FFmpeg writes its other bytes as \xNN
                    yield from xmp.tags(raw.decode("unicode_escape").encode("latin-1"))
                else:
                    yield text_tag("tags", name, raw)
