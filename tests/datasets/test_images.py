import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from salbench.datasets.formats import pixels
from salbench.datasets.images import read_map, read_mask, read_photo, read_shape, write_map
from salbench.errors import InputError
from tests.datasets.files import save, with_palette
from tests.metrics.scenes import mask, saliency

MASK, MAP = mask(1), saliency(1)
BITS, OPAQUE = MASK // 255, np.full_like(MASK, 255)
PHOTO = np.dstack([MAP, MASK, MAP[::-1]])


HOT = [(level, level // 2, 0) for level in range(256)]
RINGS = np.uint8(7 - np.hypot(*(np.indices((48, 64)) - 24)).clip(0, 21) // 3)
MASKS = {
    "0-255.png": MASK,
    "0-1.png": BITS,
    "0-128.png": BITS * 128,
    "1-bit.png": MASK > 0,
    "1-bit.tiff": MASK > 0,
    "palette.png": with_palette(BITS, [0, 0, 0, 128, 0, 0]),
    "reversed-palette.png": with_palette(1 - BITS, [255, 255, 255, 0, 0, 0]),
    "rgb.BMP": np.dstack([MASK] * 3),
    "rgba.png": np.dstack([MASK] * 3 + [OPAQUE]),
    "alpha-only.png": np.dstack([OPAQUE] * 3 + [MASK]),
    "grey-alpha.png": np.dstack([MASK, OPAQUE]),
    "cut-out.png": np.dstack([PHOTO, MASK]),
    "labels.png": with_palette(BITS * (1 + MAP % 3)),
    "16-bit.png": BITS * np.uint16(65535),
    "16-bit-0-1.png": BITS.astype(np.uint16),
    "16-bit-rgb-0-1.png": np.dstack([BITS] * 3).astype(np.uint16),
    "float.tif": BITS.astype(float),
    "маска 图.jpg": MASK,
    "bool.npy": MASK > 0,
}
MAPS = {
    "8-bit.png": MAP,
    "rgb.png": np.dstack([MAP] * 3),
    "rgba.png": np.dstack([MAP] * 3 + [OPAQUE]),
    "palette.png": with_palette(255 - MAP, np.repeat(np.arange(256)[::-1], 3).tolist()),
    "cut-out.png": np.dstack([PHOTO, MAP]),
    "nearly-opaque.png": np.dstack([MAP] * 3 + [OPAQUE - BITS]),
    "16-bit.png": MAP * np.uint16(257),
    "float32.tif": MAP.astype(np.float32) / 255,
    "float64.tif": MAP / 255,
    "batch.npy": MAP[None, None] / 255,
    "channel.npy": MAP[..., None],
    "big-endian.npy": (MAP / 255).astype(">f4"),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_read_the_same_however_saved(name, tmp_path):
    found = read_mask(save(tmp_path / name, MASKS[name]))
    assert found.dtype == np.uint8
    np.testing.assert_array_equal(found > 128, MASK > 0)


@pytest.mark.parametrize("name", MAPS)
def test_maps_read_the_same_however_saved(name, tmp_path):
    found = read_map(save(tmp_path / name, MAPS[name]))
    np.testing.assert_allclose(found / 255 if found.dtype == np.uint8 else found, MAP / 255, 1e-6)
    assert read_shape(tmp_path / name) == MAP.shape


@pytest.mark.parametrize("channels", [1, 3])
def test_16_bit_maps_keep_their_low_bytes(channels, tmp_path):
    deep = np.arange(3072, dtype=np.uint16).reshape(48, 64)
    path = save(tmp_path / "deep.png", np.dstack([deep] * channels))
    np.testing.assert_array_equal(read_map(path), deep / 65535)


def test_labels_are_a_binary_map(tmp_path):
    np.testing.assert_array_equal(read_map(save(tmp_path / "a.png", MASKS["labels.png"])), MASK)


def test_a_transparent_black_leaves_a_map_unless_it_may_cut_out_an_object(tmp_path):
    soft = cv2.GaussianBlur(MASK, (0, 0), 3)
    path = save(tmp_path / "a.png", Image.fromarray(soft).convert("P"), transparency=0)
    np.testing.assert_array_equal(read_map(path), soft)
    save(path, Image.fromarray((MAP | 64) * BITS).convert("P"), transparency=0)
    with pytest.raises(InputError, match="--map-channel"):
        read_map(path)
    np.testing.assert_array_equal(read_map(path, channel="alpha"), MASK)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    grey=arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20)),
    mode=st.sampled_from(["L", "RGB", "RGBA"]),
)
def test_the_fast_decoder_returns_what_was_saved(grey, mode, tmp_path_factory):
    path = save(tmp_path_factory.getbasetemp() / "fast.png", Image.fromarray(grey).convert(mode))
    found = read_map(path)
    np.testing.assert_array_equal(found, grey)
    assert found.flags.c_contiguous and found.flags.writeable


def test_a_png_with_a_damaged_byte_is_refused_quietly(tmp_path, capfd):
    path = save(tmp_path / "a.png", MAP)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"a\.png"):
        read_map(path)
    assert capfd.readouterr().err == ""


def test_a_mask_may_have_tinted_edges(tmp_path):
    rgb = np.dstack([MASK] * 3)
    rgb[22, 10:16] = 150, 135, 160
    assert read_mask(save(tmp_path / "m.bmp", rgb))[22, 12] == 142


@pytest.mark.parametrize(
    ("mode", "name"), [("RGBA", "a.png"), ("CMYK", "a.tiff"), ("RGB", "a.bmp")]
)
def test_photos_become_rgb(mode, name, tmp_path):
    found = read_photo(save(tmp_path / name, Image.fromarray(PHOTO).convert(mode)))
    np.testing.assert_array_equal(found, PHOTO)
    assert found.flags.c_contiguous


@pytest.mark.parametrize("grey", [MAP, MAP * np.uint16(257)])
def test_grey_photos_get_three_channels(grey, tmp_path):
    np.testing.assert_array_equal(read_photo(save(tmp_path / "a.png", grey)), np.dstack([MAP] * 3))


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = save(tmp_path / "a.jpg", np.rot90(np.dstack([MAP] * 3)), exif=exif, quality=100)
    np.testing.assert_allclose(read_photo(photo)[..., 0], MAP.astype(int), atol=2)
    assert read_shape(photo) == MAP.shape
    np.testing.assert_array_equal(read_map(save(tmp_path / "a.png", np.rot90(MAP), exif=exif)), MAP)


def test_a_written_map_reads_back(tmp_path):
    write_map(tmp_path / "карта.png", MAP)
    np.testing.assert_array_equal(read_map(tmp_path / "карта.png"), MAP)


@pytest.mark.parametrize("name", ["cut.png", "cut.jpg", "cut.bmp", "cut.tif", "cut.npy"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_truncated_file_is_refused(name, share, tmp_path):
    path = save(tmp_path / name, MAP / 255 if name == "cut.tif" else MAP)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    for read in (read_map, read_mask, read_photo):
        with pytest.raises(InputError, match=name):
            read(path)


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (read_map, "heat.png", cv2.applyColorMap(MAP, cv2.COLORMAP_VIRIDIS), "heat map"),
        (read_map, "indexed-heat.png", with_palette(MAP, np.uint8(HOT).tobytes()), "heat map"),
        (
            read_map,
            "banded-heat.png",
            with_palette(RINGS, np.uint8(HOT[::30]).tobytes()),
            "heat map",
        ),
        (read_map, "nan.npy", np.where(MASK, np.nan, 0), "NaN"),
        (read_map, "inf.tif", np.where(MASK, np.inf, 0), "infinite"),
        (read_map, "stack.npy", np.zeros((5, 6, 7)), "not an image"),
        (read_map, "pickle.npy", np.array([[{}]]), "cannot read"),
        (read_mask, "photo.png", PHOTO, "several colours"),
        (read_mask, "dim.png", MAP // 3, "several levels"),
    ],
)
def test_the_wrong_content_is_refused(read, name, content, message, tmp_path):
    with pytest.raises(InputError, match=message) as error:
        read(save(tmp_path / name, content))
    assert name in str(error.value)


@pytest.mark.parametrize("name", ["big.png", "big.tif", "big.npy"])
def test_the_pixel_limit(name, tmp_path, monkeypatch):
    monkeypatch.setattr(pixels, "MAX_PIXELS", 3000)
    with pytest.raises(InputError, match="64×48, past the limit of 3,000 pixels"):
        read_map(save(tmp_path / name, MAP))
