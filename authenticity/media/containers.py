"""Opens sound and video files with FFmpeg, which is given no way to reach anything else."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from authenticity.media.reading import Reading, UnreadableError
from authenticity.records import Status

# Self-contained formats only: no playlists, concat lists, image sequences or session descriptions.
DEMUXERS = (
    "aac,ac3,ac4,aiff,amr,ape,asf,au,av1,avi,caf,dhav,dsf,dss,dts,dv,eac3,flac,flv,h263,h264,hevc,"
    "ircam,ivf,loas,m4v,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,mpegvideo,mxf,nistsphere,nut,obu,"
    "ogg,qcp,rm,sox,tak,truehd,tta,voc,w64,wav,wtv,wv,yuv4mpegpipe"
)
# Tells a damaged recording from a file that never was one.
SIGNATURE = re.compile(
    rb"....(ftyp|moov|mdat)|(RIFF|RIFX|RF64)....(WAVE|AVI )|FORM....AIF|OggS|fLaC|ID3|caff|#!AMR"
    rb"|FLV\x01|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75",
    re.DOTALL,
)
DAMAGED = "the file is cut or damaged: what decodes was judged"


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none", "threads": "1"}
    # Opened again by descriptor, which has no name for FFmpeg to guess the format from.
    with path.open("rb") as named, open(named.fileno(), "rb", 0, closefd=False) as file:
        head = file.read(16)
        file.seek(0)
        try:
            container = av.open(file, "r", options=options)
        except (av.FFmpegError, OSError) as error:
            if SIGNATURE.match(head):
                reason = f"the container is damaged or cut off: {error.strerror}"
                raise UnreadableError(Status.FAILED, reason) from None
            reason = "not a picture, video, recording or text in a known format"
            raise UnreadableError(Status.UNSUPPORTED, reason) from None
        with container:
            yield container


def packets(container: InputContainer, stream: Stream, reading: Reading) -> Iterator[av.Packet]:
    """One stream's packets, as far as the file can be followed."""
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    try:
        for packet in container.demux(stream):
            reading.progress()
            if packet.is_corrupt:
                reading.note(DAMAGED)
            if packet.size:
                yield packet
    except (av.FFmpegError, OSError):
        reading.note(DAMAGED)


def origin_s(container: InputContainer) -> float:
    """The timestamp that a player shows as zero."""
    return (container.start_time or 0) / av.time_base


def check_duration(seconds: float, reading: Reading) -> None:
    if seconds > reading.limits.duration_s:
        reason = f"longer than the limit of {reading.limits.duration_s:,g} s"
        raise UnreadableError(Status.REFUSED, reason)
