"""Makes the files that the tests decode."""

import io
import subprocess
import wave
import zipfile
from fractions import Fraction
from functools import cache
from xml.sax.saxutils import escape

import av
import numpy as np
from PIL import Image
from skimage import data

SENTENCES = (
    "We walked down to the harbour before the boats came in.",
    "My brother said that it would rain, and he was right about that.",
    "There were no shops open, so we waited under the old wooden pier.",
    '"You should have brought a coat," he told me more than once.',
    "When the first boat arrived it was already getting dark.",
    "They gave us two fish, which we didn't know how to cook.",
)
PROSE = " ".join(SENTENCES)


def split(stream):
    """The parts, and the one summary that must end them."""
    *parts, summary = stream
    assert type(summary).__name__ == "Summary"
    assert all(type(part).__name__ != "Summary" for part in parts)
    return parts, summary


@cache
def photo():
    return Image.fromarray(data.astronaut()).resize((256, 256)).crop((0, 0, 256, 192))


@cache
def speech():
    """About three seconds at 16 kHz, with no silence at either end."""
    command = ["espeak-ng", "--stdout", SENTENCES[0]]
    sound = subprocess.run(command, check=True, capture_output=True).stdout
    resampler = av.AudioResampler("flt", "mono", 16_000)
    with av.open(io.BytesIO(sound)) as container:
        frames = [out for frame in container.decode(audio=0) for out in resampler.resample(frame)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return (samples[loud[0] : loud[-1]] * 30_000).round() / 2**15


def silence(seconds):
    return np.zeros(round(seconds * 16_000), np.float32)


def write_wav(path, samples, rate_hz=16_000):
    """`samples` is (n,) or (n, channels)."""
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate_hz, 0, "NONE", ""))
        file.writeframes((samples * 2**15).astype("<i2").tobytes())
    return path


def write_sound(path, samples, codec, rate_hz=16_000):
    with av.open(str(path), "w") as container:
        mux_sound(container, container.add_stream(codec, rate_hz, layout="mono"), samples)
    return path


def mux_sound(container, stream, samples, start_s=0):
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.time_base, frame.pts = 16_000, Fraction(1, 16_000), start_s * 16_000
    container.mux(stream.encode(frame) + stream.encode())


def numbered(number):
    """A picture whose middle spells a number in black and white bars."""
    picture = np.array(photo().resize((128, 96)))
    for bit in range(10):
        picture[32:64, 24 + 8 * bit : 32 + 8 * bit] = 255 * (number >> bit & 1)
    return picture


def number_in(frame):
    columns = ((28 + 8 * np.arange(10) - 16) * 224 / 96).astype(int)
    return sum(1 << bit for bit, x in enumerate(columns) if frame.view[112, x].mean() > 128)


def write_video(
    path, times_s, codec="libx264", *, pictures=None, sound=None, prepare=None, **options
):
    """Numbered frames at the given times. `sound` is samples and the second they start at."""
    pictures = pictures or [numbered(i) for i in range(len(times_s))]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, options={"g": "12", "threads": "1", **options})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuv420p"
        track = container.add_stream("aac", 16_000, layout="mono") if sound else None
        if prepare:
            prepare(stream)
        for time_s, picture in zip(times_s, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round(time_s * 10), Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            mux_sound(container, track, *sound)
    return path


def steady(seconds):
    return np.arange(round(seconds * 10)) / 10


def docx(paragraphs):
    def runs(paragraph):
        lines = (
            f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in paragraph.split("\n")
        )
        return "<w:p><w:r>" + "<w:br/>".join(lines) + "</w:r></w:p>"

    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"<w:body>{''.join(map(runs, paragraphs))}</w:body>"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'<w:document xmlns:w="{namespace}">{body}</w:document>'
        archive.writestr(zipfile.ZipInfo("word/document.xml"), document, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def cut(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    return path
