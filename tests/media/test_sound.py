from itertools import pairwise

import av
import numpy as np
import pytest

from authenticity.media import read_sound, waveform_parts
from authenticity.media import speech as packing
from authenticity.media.reading import Reading
from authenticity.records import Kind, Modality, Status, UsageError
from tests.media.samples import cut, mux_sound, silence, speech, split, write_sound, write_wav


def seconds(windows):
    return sum(len(window.samples) for window in windows) / 16_000


@pytest.mark.parametrize(
    ("name", "codec", "rate_hz"),
    [
        ("a.mp3", "libmp3lame", 44_100),
        ("a.m4a", "aac", 48_000),
        ("a.aac", "aac", 24_000),
        ("a.ogg", "libopus", 48_000),
        ("a.wav", "pcm_mulaw", 8000),
        ("a.wav", "pcm_f64le", 96_000),
    ],
)
def test_speech_is_found_and_timed(decode, tmp_path, name, codec, rate_hz):
    samples = np.concatenate([silence(2), speech(), silence(2)])
    (window,), summary = decode(write_sound(tmp_path / name, samples, codec, rate_hz))
    assert window.start == pytest.approx(2, abs=0.15)
    assert window.end == pytest.approx(2 + len(speech()) / 16_000, abs=0.25)
    assert window.samples.dtype == np.float32
    assert (summary.kind, summary.media.sample_rate_hz) == (Kind.AUDIO, rate_hz)
    assert summary.media.duration_s == pytest.approx(len(samples) / 16_000, abs=0.15)
    assert ["telephone" in note for note in summary.media.notes] == [True] * (rate_hz == 8000)


def test_the_same_samples_give_the_same_windows_in_any_lossless_form(decode, tmp_path):
    samples, integers = speech(), (speech() * 2**15).astype(np.int16)
    (expected,), _ = decode(write_wav(tmp_path / "a.wav", samples))
    at = round(expected.start * 16_000)
    assert np.array_equal(expected.samples, samples[at : at + len(expected.samples)])
    files = [("a.flac", "flac"), ("a.aiff", "pcm_s24be"), ("a.m4a", "alac"), ("a.caf", "pcm_f32le")]
    results = [decode(write_sound(tmp_path / name, samples, codec)) for name, codec in files]
    stereo = np.stack([samples, samples])
    arrays = (samples.astype(float), integers, integers.astype(int), stereo, stereo.T)
    results += [split(waveform_parts(array, 16_000)) for array in arrays]
    for (window,), _ in results:
        assert np.array_equal(window.samples, expected.samples)


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (0, 0, 1, 0, 0, 0), (1,) * 8, (1, -1) * 5])
def test_no_mix_of_channels_loses_the_speech(decode, tmp_path, gains):
    (window,), summary = decode(write_wav(tmp_path / "a.wav", speech()[:, None] * gains))
    assert window.samples.std() > 0.9 * speech().std() / len(gains)
    assert summary.media.channels == len(gains)
    assert ("cancel" in summary.media.conversions[0]) == (sum(gains) == 0)


@pytest.mark.parametrize("gain", [0.001, 2**15])
def test_level_does_not_hide_speech(gain):
    (usual,), _ = split(waveform_parts(speech(), 16_000))
    (window,), _ = split(waveform_parts(speech() * gain, 16_000))
    assert (window.start, window.end) == (usual.start, usual.end)
    assert np.abs(window.samples).max() <= 1


def test_speech_late_in_a_long_recording_is_found():
    samples = np.concatenate([speech(), silence(600), speech(), silence(9), speech() / 50])
    windows, summary = split(waveform_parts(samples, 16_000))
    assert seconds(windows) == pytest.approx(3 * len(speech()) / 16_000, abs=0.6)
    assert windows[-1].end == pytest.approx(len(samples) / 16_000, abs=0.1)
    assert all(one.end <= other.start for one, other in pairwise(windows))
    assert "in 2 windows" in summary.covered[Modality.SPEECH]


@pytest.mark.parametrize(
    ("runs", "expected"),  # in steps of 32 ms: silence, speech, silence and so on
    [
        ((0, 20), [(0, 20, 20)]),
        ((50, 20, 50), [(48, 70, 22)]),
        ((0, 20, 9, 20), [(0, 49, 49)]),
        ((0, 20, 10, 20), [(0, 50, 42)]),
        ((0, 20, 30, 3, 30), [(0, 20, 20)]),
        ((0, 187), [(0, 187, 187)]),
        ((0, 188), [(0, 125, 125), (125, 188, 63)]),
        ((0, 300), [(0, 125, 125), (125, 300, 175)]),
    ],
)
def test_packing(monkeypatch, runs, expected):
    chances = [i % 2 for i, run in enumerate(runs) for _ in range(run)]
    monkeypatch.setattr(packing, "probabilities", lambda _: ((np.ones(512), c) for c in chances))
    windows = packing.windows([], Reading())
    found = [(round(w.start / 0.032), round(w.end / 0.032), len(w.samples) / 512) for w in windows]
    assert found == expected


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: silence(0), "no samples"),
        (lambda: speech()[:4000], "too short"),
        (lambda: silence(5), "no speech"),
        (lambda: np.sin(np.arange(80_000) / 6) / 2, "music and sound effects are not examined"),
        (lambda: np.random.default_rng(0).normal(0, 0.001, 80_000), "no speech"),
    ],
)
def test_no_speech_is_insufficient(decode, tmp_path, make, words):
    windows, summary = decode(write_wav(tmp_path / "a.wav", make()))
    assert (windows, summary.kind, summary.gap.status) == ([], Kind.AUDIO, Status.INSUFFICIENT)
    assert words in summary.gap.reason


def test_samples_that_are_not_numbers_become_silence():
    samples = speech().copy()
    samples[[9000, 19_000]] = np.nan, np.inf
    (window,), _ = split(waveform_parts(samples, 16_000))
    assert np.abs(window.samples).max() < 1


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.mka", "aac")],
)
def test_a_cut_recording_is_judged_on_what_is_left(decode, tmp_path, name, codec):
    samples = np.tile(speech(), 4)
    windows, summary = decode(cut(write_sound(tmp_path / name, samples, codec), 0.51))
    assert seconds(windows) == pytest.approx(len(samples) / 32_000, abs=0.6)
    assert any("cut" in note for note in summary.media.notes)


def test_rejected_packets_are_skipped_and_counted(decode, tmp_path):
    path = write_sound(tmp_path / "a.m4a", speech(), "aac")
    with av.open(str(path)) as container:
        place = [packet.pos for packet in container.demux()][20]
    content = path.read_bytes()
    path.write_bytes(content[:place] + b"\x40" * 9 + content[place + 9 :])
    windows, summary = decode(path)
    assert len(windows) == 1
    assert summary.media.notes == ("1 rejected or empty sound packet passed over",)


def test_every_track_is_listed_and_one_examined(decode, tmp_path):
    with av.open(str(tmp_path / "a.mka"), "w") as container:
        for stream in [container.add_stream(c, 48_000, layout="mono") for c in ("ac3", "aac")]:
            mux_sound(container, stream, speech())
    _, summary = decode(tmp_path / "a.mka")
    assert summary.media.codecs == ("ac3", "aac")
    assert summary.media.notes == ("of 2 audio tracks, only number 1 (ac3) was examined",)


def test_an_unknown_codec_is_unsupported(decode, tmp_path):
    path = write_sound(tmp_path / "a.mka", speech(), "aac")
    path.write_bytes(path.read_bytes().replace(b"A_AAC", b"A_XYZ"))
    _, summary = decode(path)
    assert (summary.kind, summary.gap.status) == (Kind.AUDIO, Status.UNSUPPORTED)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame")])
def test_a_long_recording_is_refused_before_any_part(decode_within, tmp_path, name, codec):
    path = write_sound(tmp_path / name, np.tile(speech(), 10), codec)
    windows, summary = decode_within(path, duration_s=20)
    assert (windows, summary.gap.status) == ([], Status.REFUSED)


def test_read_sound_keeps_pauses_and_stops_at_the_length(tmp_path):
    samples = np.concatenate([silence(1), speech()])
    path = write_wav(tmp_path / "a.wav", samples)
    assert np.array_equal(read_sound(path, 2), samples[:32_000])
    assert np.array_equal(read_sound(path, float("inf")), samples)


@pytest.mark.parametrize(("shape", "rate_hz"), [((2, 2, 2), 16_000), ((99, 99), 16_000), (9, 0)])
def test_wrong_waveforms(shape, rate_hz):
    with pytest.raises(UsageError):
        waveform_parts(np.zeros(shape), rate_hz)
