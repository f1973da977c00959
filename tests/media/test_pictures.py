import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from authenticity.media import UnreadableError, picture_parts, read_picture
from authenticity.media.views import frame_from
from authenticity.records import Kind, Modality, Status, UsageError
from tests.media.samples import cut, number_in, numbered, photo, split

pillow_heif.register_heif_opener()

T = Image.Transpose
STORED_AS = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def distance(frame, picture):
    return np.abs(frame.view.astype(int) - frame_from(picture.convert("RGB")).view).mean()


@pytest.mark.parametrize("name", ["PNG", "BMP", "TIFF", "WEBP", "PPM", "JPEG2000", "QOI"])
def test_lossless_containers_give_the_same_pixels_under_any_name(decode, tmp_path, name):
    photo().save(tmp_path / "a.mp3", name, lossless=True)
    (frame,), summary = decode(tmp_path / "a.mp3")
    assert (summary.kind, summary.media.format, summary.gap) == (Kind.IMAGE, name.lower(), None)
    assert distance(frame, photo()) == 0
    assert np.array_equal(frame.patches, frame_from(photo()).patches)


@pytest.mark.parametrize("name", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_is_applied_once(decode, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo().transpose(STORED_AS[orientation]).save(tmp_path / "a", name, exif=exif.tobytes())
    (frame,), summary = decode(tmp_path / "a")
    assert (summary.media.width, summary.media.height) == (256, 192)
    assert distance(frame, photo()) < 6


@pytest.mark.parametrize(
    ("name", "dtype", "scale"),
    [("PNG", "u2", 257), ("TIFF", ">u2", 257), ("TIFF", "i4", 257), ("TIFF", "f4", 1 / 255)],
)
def test_deep_grey_is_scaled_not_clipped(decode, tmp_path, name, dtype, scale):
    grey = photo().convert("L")
    Image.fromarray((np.asarray(grey, float) * scale).astype(dtype)).save(tmp_path / "a", name)
    (frame,), summary = decode(tmp_path / "a")
    assert distance(frame, grey) == 0
    assert "bits scaled to 8" in summary.media.conversions[0]


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "JPEG"), ("LAB", "TIFF"), ("YCbCr", "TIFF"), ("RGBA", "PNG")]
)
def test_other_colour_modes(decode, tmp_path, mode, name):
    photo().convert(mode).save(tmp_path / "a", name)
    (frame,), _ = decode(tmp_path / "a")
    assert distance(frame, photo()) < 4


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_is_composited_on_white(decode, tmp_path, mode):
    picture = photo().convert("RGBA")
    picture.paste((0, 0, 0, 0), (0, 0, 256, 96))
    picture.convert(mode).save(tmp_path / "a.png")
    (frame,), summary = decode(tmp_path / "a.png")
    assert frame.view[:100].min() == 255
    assert "transparency composited on white" in summary.media.conversions


@pytest.mark.parametrize("name", ["GIF", "PNG", "WEBP", "TIFF", "AVIF"])
def test_animations_and_pages_are_sampled_throughout(decode, tmp_path, name):
    first, *rest = (Image.fromarray(numbered(i)) for i in range(16))
    first.save(tmp_path / "a", name, save_all=True, append_images=rest)
    frames, summary = decode(tmp_path / "a")
    assert [number_in(frame) for frame in frames] == [2, 6, 10, 14]
    assert (summary.kind, summary.media.frames) == (Kind.IMAGE, 16)
    assert summary.covered == {Modality.VISUAL: "4 of 16 frames or pages: 3, 7, 11, 15"}


@pytest.mark.parametrize("name", ["GIF", "PNG", "TIFF"])
def test_a_cut_animation_keeps_its_early_frames(decode, tmp_path, name):
    first, *rest = (Image.fromarray(numbered(i * 37)) for i in range(16))
    first.save(tmp_path / "a", name, save_all=True, append_images=rest)
    frames, summary = decode(cut(tmp_path / "a", 0.6))
    assert frames and summary.gap is None
    assert all(number_in(frame) % 37 == 0 for frame in frames)
    assert any("skipped" in note or "cut" in note for note in summary.media.notes)


def test_a_blank_animation_is_insufficient(decode, tmp_path):
    first, *rest = (Image.new("L", (64, 64), grey) for grey in (0, 99, 200))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest)
    _, summary = decode(tmp_path / "a.gif")
    assert (summary.gap.status, summary.covered) == (Status.INSUFFICIENT, {})


def test_a_jpegs_previews_and_trailers_are_ignored(decode, tmp_path):
    photo().save(tmp_path / "a", "MPO", save_all=True, append_images=[photo().rotate(90)])
    with (tmp_path / "a").open("ab") as file:
        file.write(b"\0\0\0\x18ftypmp42" + bytes(999))
    (frame,), _ = decode(tmp_path / "a")
    assert distance(frame, photo()) < 4


@pytest.mark.parametrize("name", ["JPEG", "PNG", "GIF"])
def test_a_cut_picture_is_judged_on_the_rows_that_decode(decode, tmp_path, name):
    photo().save(tmp_path / "a", name)
    (frame,), summary = decode(cut(tmp_path / "a", 0.6))
    assert frame.view[-10:].std() > 20
    assert (summary.media.width, summary.media.height) == (256, 192)
    assert "cut or damaged" in summary.media.notes[0]


@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_a_header_alone_fails(decode, tmp_path, name):
    photo().save(tmp_path / "a", name)
    frames, summary = decode(cut(tmp_path / "a", 0.02))
    assert (frames, summary.gap.status) == ([], Status.FAILED)


@pytest.mark.parametrize(
    ("picture", "words"),
    [(Image.new("RGB", (99, 99), "teal"), "blank"), (photo().resize((31, 99)), "small")],
)
def test_blank_and_tiny_pictures_are_insufficient(picture, words):
    frames, summary = split(picture_parts(picture))
    assert (frames, summary.kind, summary.gap.status) == ([], Kind.IMAGE, Status.INSUFFICIENT)
    assert words in summary.gap.reason


@pytest.mark.parametrize("side", [17_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(decode, tmp_path, side):
    photo().save(tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(content[:12] + header + checksum + content[33:])
    _, summary = decode(tmp_path / "a.png")
    assert (summary.kind, summary.gap.status) == (Kind.IMAGE, Status.REFUSED)


def test_the_pixel_limit_is_adjustable(decode_within, tmp_path):
    photo().save(tmp_path / "a.png")
    _, summary = decode_within(tmp_path / "a.png", picture_pixels=256 * 192 - 1)
    assert (summary.gap.status, summary.media.width) == (Status.REFUSED, 256)


def test_arrays_of_any_depth_match_the_picture():
    pixels = np.asarray(photo())
    for array in (pixels, pixels / 255, pixels.astype(int), pixels.astype("u2") * 257):
        (frame,), _ = split(picture_parts(array))
        assert distance(frame, photo()) == 0
    with pytest.raises(UsageError, match="channels"):
        picture_parts(pixels.transpose(2, 0, 1))


def test_read_picture(tmp_path):
    photo().save(tmp_path / "a.png")
    assert read_picture(tmp_path / "a.png").tobytes() == photo().tobytes()
    with pytest.raises(UnreadableError, match="No such file"):
        read_picture(tmp_path / "b.png")
