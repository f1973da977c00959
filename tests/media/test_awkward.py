"""Real files that trip decoders up. They may not be redistributed, so they lie outside."""

from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).absolute().parents[3] / "shared"
FILES = SHARED / "awkward" / "files"
pytestmark = pytest.mark.skipif(not FILES.is_dir(), reason="needs ../shared")


def about(seconds):
    return pytest.approx(seconds, abs=0.08)


# The kind, the status if the file cannot be judged, facts of its media, and words of its summary.
EXPECTED = {
    "MultiPage.tif": ("image", None, {"frames": 5}, "pages: 1, 2, 4, 5"),
    "ai_xmp.jpg": ("image", "insufficient", {"width": 1}, "too small"),
    "automatic1111_cropped.png": ("image", "insufficient", {"width": 1}, "too small"),
    "arrow.heic": ("image", None, {"width": 3024, "height": 4032}, ""),
    "RGB_10__128x128.heif": ("image", None, {"width": 128}, "10 bits scaled"),
    "L_16__128x128.png": ("image", None, {}, "16 bits scaled"),
    "RGB_16__128x128.png": ("image", None, {}, "16 bits scaled"),
    "pil_sample_cmyk.jpg": ("image", None, {"width": 100}, "CMYK to RGB"),
    "pil123p.png": ("image", None, {}, "composited on white"),
    "iss634.gif": ("image", None, {"frames": 42}, "4 of 42"),
    "rot1mir1.avif": ("image", None, {"width": 640, "height": 427}, "mirrored"),
    "star.avifs": ("image", None, {"frames": 5}, "transparency"),
    "pixel-motion-photo-shortened.jpg": ("image", None, {"width": 3024, "notes": ()}, ""),
    "sample_with_color_info.mp4": ("video", None, {"width": 1080, "frames": 9}, "HLG"),
    "dolbyVision-hdr.MOV": ("video", "insufficient", {"width": 720, "height": 1280}, "too short"),
    "sample_rotate_and_reflect.mp4": ("video", None, {"width": 720, "height": 1080}, "mirrored"),
    "hdr10-av1.mp4": ("video", None, {"width": 720, "frames": 127}, "PQ"),
    "sample_android_slow_motion.mp4": ("video", None, {"frames": 7, "duration_s": 0.525}, ""),
    "bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4": (
        "video",
        None,
        {"frames": 120},
        "4.0 s",
    ),
    "sample_fragmented.mp4": ("video", None, {"frames": 30, "duration_s": about(1)}, ""),
    "silent-black-10s.mp4": ("video", "insufficient", {}, "blank; no speech"),
    "bbb_176x144_128kbps_15fps_h263.3gp": ("video", None, {"frames": 15}, "low resolution"),
    "sample_audio_only.mp4": ("audio", "insufficient", {"duration_s": about(1.1)}, "no speech"),
    "sample_ac3_aac.mp4": ("audio", "insufficient", {"codecs": ("ac3", "aac")}, "too short"),
    "sample_ac4.mp4": ("audio", "unsupported", {}, "unsupported codec"),
    "bear-id3.mp3": ("audio", None, {"duration_s": about(2.7), "width": None}, ""),
    "sample_nb_with_silence_frames.amr": ("audio", None, {"duration_s": 4.4}, "2 rejected"),
    "bbb_6ch_8kHz_opus.ogg": (
        "audio",
        "insufficient",
        {"duration_s": about(3)},
        "6 channels mixed",
    ),
    "telegram.ogg": ("audio", None, {"duration_s": about(3.45), "sample_rate_hz": 48_000}, ""),
    "8bit-mulaw-8kHz-noBext-mono-encoded.wav": (
        "audio",
        "insufficient",
        {"duration_s": 6},
        "telephone",
    ),
    "test1_empty.wav": ("audio", "insufficient", {}, "no samples"),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_stated_result(decode, name):
    kind, status, facts, words = EXPECTED[name]
    parts, summary = decode(FILES / name)
    assert (summary.kind, summary.gap and summary.gap.status) == (kind, status)
    assert bool(parts) == (status is None)
    assert {fact: getattr(summary.media, fact) for fact in facts} == facts
    assert words in repr(summary)


@pytest.mark.parametrize("orientation", [2, 6, 8])
def test_orientations_agree(decode, orientation):
    (upright,), _ = decode(FILES / "Landscape_1.jpg")
    (frame,), summary = decode(FILES / f"Landscape_{orientation}.jpg")
    assert (summary.media.width, summary.media.height) == (1800, 1200)
    assert np.median(np.abs(frame.view.astype(int) - upright.view)) <= 1


def test_old_x264_files_do_not_decode_green(decode):
    frames, _ = decode(SHARED / "corpus" / "sample" / "video" / "a99f46ceb2f2.mp4")
    assert [frame.view[..., 0].mean() > 40 for frame in frames] == [True] * 4
