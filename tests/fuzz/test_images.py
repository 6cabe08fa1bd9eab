"""Maps, masks, photos, maps of points and learned data, damaged at random."""

import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st
from PIL import Image

from salbench.algorithms import learned
from salbench.algorithms.parts.contours.textons import load_textons
from salbench.datasets.formats.masks import read_stored_mask
from salbench.datasets.gaze.point_maps import read_point_map
from salbench.datasets.images import read_map, read_mask, read_photo, read_shape
from tests.datasets.files import with_palette
from tests.fuzz.mutations import (
    fuzzing,
    result_or_one_line,
    with_damaged_bytes,
    with_damaged_entry,
    written_by,
)

GREY = np.zeros((12, 16), np.uint8)
GREY[3:8, 4:11] = 255
RGB = np.dstack([GREY] * 3)
TURNED = Image.Exif()
TURNED[0x0112] = 6


def by_pillow(content, format, **options):
    image = content if isinstance(content, Image.Image) else Image.fromarray(content)
    return written_by(lambda file: image.save(file, format, **options))


def by_tifffile(content, **options):
    return written_by(lambda file: tifffile.imwrite(file, content, **options))


SAMPLES = {
    "grey.png": by_pillow(GREY, "PNG"),
    "bits.png": by_pillow(GREY > 0, "PNG"),
    "alpha.png": by_pillow(np.dstack([RGB, GREY]), "PNG"),
    "labels.png": by_pillow(with_palette(GREY // 255), "PNG", transparency=0),
    "turned.png": by_pillow(GREY, "PNG", exif=TURNED),
    "deep.png": cv2.imencode(".png", RGB * np.uint16(257))[1].tobytes(),
    "turned.jpg": by_pillow(RGB, "JPEG", exif=TURNED),
    "grey.bmp": by_pillow(GREY, "BMP"),
    "grey.gif": by_pillow(GREY, "GIF"),
    "grey.pgm": by_pillow(GREY, "PPM"),
    "colour.webp": by_pillow(RGB, "WEBP", lossless=True),
    "grey.tif": by_pillow(GREY, "TIFF", compression="tiff_lzw"),
    "float.tif": by_tifffile(GREY / 255),
    "tiled.tif": by_tifffile(GREY * np.uint16(257), tile=(16, 16), compression="zlib"),
    "float.npy": written_by(lambda file: np.save(file, np.float32(GREY / 255))),
}


def read_in_every_role(path):
    saliency = result_or_one_line(read_map, path)
    assert saliency is None or (saliency.ndim == 2 and np.isfinite(saliency).all())
    mask = result_or_one_line(read_mask, path)
    assert mask is None or (mask.ndim, mask.dtype) == (2, np.uint8)
    photo = result_or_one_line(read_photo, path)
    assert photo is None or (photo.shape[2], photo.dtype) == (3, np.uint8)
    gaze = result_or_one_line(read_point_map, path)
    assert gaze is None or (gaze.points < gaze.shape[::-1]).all()
    result_or_one_line(lambda path: read_stored_mask(path, void_value=255).scaled("bright"), path)
    result_or_one_line(read_shape, path)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_are_valid(name, tmp_path):
    (tmp_path / name).write_bytes(SAMPLES[name])
    assert np.count_nonzero(read_mask(tmp_path / name) > 128) == np.count_nonzero(GREY)


@pytest.mark.parametrize("name", SAMPLES)
@fuzzing
@given(data=st.data())
def test_damaged_bytes(name, tmp_path, data):
    (tmp_path / name).write_bytes(data.draw(with_damaged_bytes(SAMPLES[name])))
    read_in_every_role(tmp_path / name)


@fuzzing
@given(data=st.data())
def test_a_png_with_a_damaged_chunk_and_right_checksums(tmp_path, data):
    name = data.draw(st.sampled_from([name for name in SAMPLES if name.endswith(".png")]))
    signature, rest = SAMPLES[name][:8], SAMPLES[name][8:]
    chunks = []
    while rest:
        end = 8 + int.from_bytes(rest[:4])
        chunks.append([rest[4:8], rest[8:end]])
        rest = rest[end + 4 :]
    chunk = data.draw(st.sampled_from(chunks))
    chunk[1] = data.draw(with_damaged_bytes(chunk[1]))
    content = signature
    for kind, body in chunks:
        content += struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)
    (tmp_path / name).write_bytes(content)
    read_in_every_role(tmp_path / name)


NUMBER_TYPES = st.one_of(
    numpy_st.floating_dtypes(), numpy_st.integer_dtypes(), numpy_st.unsigned_integer_dtypes()
)
SHAPES = st.sampled_from([(5, 6), (5, 6, 3), (5, 6, 4)]) | numpy_st.array_shapes(
    min_dims=0, max_dims=4, min_side=0, max_side=4
)


@fuzzing
@given(array=numpy_st.arrays(NUMBER_TYPES | numpy_st.scalar_dtypes(), SHAPES))
def test_any_array(tmp_path, array):
    np.save(tmp_path / "any.npy", array)
    read_in_every_role(tmp_path / "any.npy")


LEARNED = written_by(
    lambda file: learned.save(file, {"textons": np.eye(2, 24), "recipe": '{"size": 1}'}, {"a": 1})
)


@fuzzing
@given(content=with_damaged_bytes(LEARNED) | with_damaged_entry(LEARNED, with_damaged_bytes))
def test_learned_data(tmp_path, content):
    path = tmp_path / f"{zlib.crc32(content)}.npz"  # a new name, since files are cached
    path.write_bytes(content)
    result_or_one_line(lambda path: learned.mismatch(path, {"size": 2}), path)
    textons = result_or_one_line(lambda path: load_textons(str(path)), path)
    assert textons is None or textons.shape[1] == 24
    path.unlink()
