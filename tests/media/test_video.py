import av
import numpy as np
import pytest

from authenticity.media import Frame, SpeechWindow
from authenticity.records import Kind, Modality, Status
from tests.media.samples import (
    cut,
    number_in,
    numbered,
    photo,
    speech,
    steady,
    write_sound,
    write_video,
)

X265 = {"x265-params": "log-level=none:pools=none:keyint=12", "preset": "ultrafast"}


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mkv", "libx264", {"x264-params": "open-gop=1:bframes=5:b-adapt=0"}),
        ("a.ts", "libx264", {}),
        ("a.flv", "libx264", {}),
        ("a.mov", "libx265", X265),
        ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
        ("a.avi", "mpeg4", {}),
        ("a.h264", "libx264", {"bf": "0"}),  # no timestamps and no duration
    ],
)
def test_frames_come_from_the_middles_of_equal_stretches(decode, tmp_path, name, codec, options):
    frames, summary = decode(write_video(tmp_path / name, steady(20), codec, **options))
    assert [number_in(frame) for frame in frames] == [20, 60, 100, 140, 180]
    assert [(frame.start, frame.end) for frame in frames] == [(s, s + 4) for s in range(0, 20, 4)]
    assert (summary.kind, summary.media.frames, summary.media.duration_s) == (Kind.VIDEO, 200, 20)
    assert summary.covered == {Modality.VISUAL: "5 frames across 20.0 s"}
    assert summary.gaps[Modality.SPEECH].reason == "there is no sound track"
    assert summary.media.notes == ("low resolution weakens the evidence",)


def test_a_long_video_gives_64_frames(decode, tmp_path):
    frames, _ = decode(write_video(tmp_path / "a.mp4", np.arange(256) * 5.0))
    assert len(frames) == 64
    assert number_in(frames[-1]) == 254


def test_frames_are_chosen_by_time_not_by_number(decode, tmp_path):
    times_s = 10 + np.concatenate([steady(2), [2.0, 7.9]])
    frames, _ = decode(write_video(tmp_path / "a.mkv", times_s))
    assert [(number_in(f), f.start, f.end) for f in frames] == [(10, 0, 2), (20, 2, 8)]


def test_joined_streams_play_one_after_the_other(decode, tmp_path):
    path = write_video(tmp_path / "a.ts", steady(8))
    path.write_bytes(path.read_bytes() * 2)
    frames, summary = decode(path)
    assert [number_in(frame) for frame in frames] == pytest.approx([20, 60, 20, 60], abs=2)
    assert summary.media.duration_s == pytest.approx(16, abs=0.3)


def test_a_wrong_duration_is_neither_trusted_nor_refused(decode, tmp_path):
    path = write_video(tmp_path / "a.mkv", steady(4))
    content = path.read_bytes()
    at = content.index(b"\x44\x89\x88") + 3
    path.write_bytes(content[:at] + np.array(1e9, ">f8").tobytes() + content[at + 8 :])
    frames, summary = decode(path)
    assert ([number_in(f) for f in frames], summary.media.duration_s) == ([5, 15, 25, 35], 4)


def test_mismarked_keyframes_are_not_trusted(decode, tmp_path):
    source = write_video(tmp_path / "a.mp4", steady(4), "libvpx-vp9", deadline="realtime", g="99")
    source.write_bytes(source.read_bytes().replace(b"stss", b"free"))
    frames, _ = decode(source)
    assert [number_in(frame) for frame in frames] == [5, 15, 25, 35]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_display_matrix_is_applied(decode, tmp_path, degrees, mirrored):
    shown = numbered(357)
    stored = np.rot90(shown[:, ::-1] if mirrored else shown, -degrees // 90).copy()
    path = write_video(
        tmp_path / "a.mp4",
        steady(0.4),
        pictures=[stored] * 4,
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    frames, summary = decode(path)
    assert (number_in(frames[0]), summary.media.width, summary.media.height) == (357, 128, 96)
    assert frames[0].view[:40].mean() == pytest.approx(shown[:17, 16:112].mean(), abs=4)


@pytest.mark.parametrize(("curve", "code"), [("PQ", 16), ("HLG", 18)])
def test_high_dynamic_range_is_tone_mapped(decode, tmp_path, curve, code):
    def prepare(stream):
        stream.codec_context.pix_fmt, stream.codec_context.color_trc = "yuv420p10le", code

    picture = np.zeros((96, 128, 3), np.uint8)
    picture[:48] = round(255 * 0.38)  # a grey card: 26 nits in both, by ITU-R BT.2408
    path = write_video(tmp_path / "a.mp4", steady(0.4), pictures=[picture] * 4, prepare=prepare)
    frames, summary = decode(path)
    assert frames[0].view[:80].mean() == pytest.approx(255 * (26 / 203) ** (1 / 2.2), abs=4)
    assert summary.media.conversions[1].startswith(curve)


def test_blank_frames_are_skipped(decode, tmp_path):
    black = np.zeros((96, 128, 3), np.uint8)
    pictures = [black] * 20 + [numbered(7)] * 20
    frames, summary = decode(write_video(tmp_path / "a.mp4", steady(4), pictures=pictures))
    assert [frame.start for frame in frames] == [2, 3]
    assert "2 blank frames skipped" in summary.covered[Modality.VISUAL]
    _, summary = decode(write_video(tmp_path / "a.mp4", steady(4), pictures=[black] * 40))
    assert summary.gap.status is Status.INSUFFICIENT


def test_a_moment_of_video_is_too_short(decode, tmp_path):
    frames, summary = decode(write_video(tmp_path / "a.mp4", steady(0.1)))
    assert (frames, summary.gap.status, summary.media.width) == ([], Status.INSUFFICIENT, 128)


def test_a_late_sound_track_is_timed_by_the_file(decode, tmp_path):
    parts, summary = decode(write_video(tmp_path / "a.mkv", steady(10), sound=(speech(), 5)))
    assert [type(part) for part in parts] == [Frame] * 4 + [SpeechWindow]
    assert parts[-1].start == pytest.approx(5, abs=0.2)
    assert (summary.media.codecs, summary.media.duration_s) == (("h264", "aac"), 10)
    assert summary.media.notes == ("low resolution weakens the evidence",)


def test_a_cut_video_is_judged_on_what_is_left(decode, tmp_path):
    frames, summary = decode(cut(write_video(tmp_path / "a.mkv", steady(20)), 0.5))
    assert len(frames) == 4 and 8 < frames[-1].end < 12
    assert "may be cut: it states 20.0 s" in summary.media.notes[-1]


def test_a_video_without_its_index_fails(decode, tmp_path):
    _, summary = decode(cut(write_video(tmp_path / "a.mp4", steady(4)), 0.5))
    assert summary.gap.status is Status.FAILED


def test_damage_in_the_middle_costs_only_its_frames(decode, tmp_path):
    path = write_video(tmp_path / "a.mp4", steady(20))
    with av.open(str(path)) as container:
        places = [packet.pos for packet in container.demux() if packet.size]
    content = bytearray(path.read_bytes())
    content[places[72] : places[132]] = bytes(places[132] - places[72])
    path.write_bytes(content)
    frames, summary = decode(path)
    assert [number_in(frame) for frame in frames] == [20, 60, 140, 180]
    assert "1 of 5 chosen frames are damaged" in summary.media.notes


@pytest.mark.parametrize("limits", [{"duration_s": 3}, {"video_pixels": 10_000}])
def test_limits(decode_within, tmp_path, limits):
    path = write_video(tmp_path / "a.mp4", steady(4), sound=(speech(), 0))
    parts, summary = decode_within(path, **limits)
    assert (parts, summary.kind, summary.gap.status) == ([], Kind.VIDEO, Status.REFUSED)


def test_cover_art_is_not_video(decode, tmp_path):
    photo().save(tmp_path / "a.jpg")
    body = b"\0image/jpeg\0\x03\0" + (tmp_path / "a.jpg").read_bytes()
    frame = b"APIC" + len(body).to_bytes(4) + b"\0\0" + body
    size = bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0))
    path = write_sound(tmp_path / "a.mp3", speech(), "libmp3lame")
    path.write_bytes(b"ID3\x03\0\0" + size + frame + path.read_bytes())
    parts, summary = decode(path)
    assert ([type(part) for part in parts], summary.kind) == ([SpeechWindow], Kind.AUDIO)
