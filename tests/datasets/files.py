"""Small inputs, written as users save them, and their scores."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image
from scipy.io import savemat

import salbench
from salbench.datasets.opening import open_own
from salbench.datasets.options import TruthOptions

VOC_PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0, 0, 0, 128, 128, 0, 128, 0, 128, 128]
VOC_PALETTE += [128, 128, 128] + [64, 0, 0] * 247 + [224, 224, 192]


def save(path, content, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif isinstance(content, Image.Image):
        content.save(path, **options)
    elif path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, content)
    elif content.dtype == np.uint16:
        cv2.imwrite(str(path), content)
    else:
        Image.fromarray(content).save(path, **options)
    return path


def folder(name, contents, pattern="{}.png"):
    for index, content in enumerate(contents):
        save(Path(name, pattern.format(index)), content)
    return name


def with_palette(indices, colours=VOC_PALETTE):
    image = Image.fromarray(indices)
    image.putpalette(colours)
    return image


def opened(*map_folders, **options):
    return open_own("mine", TruthOptions(**options), map_folders)


def scores(maps="maps", **options):
    return salbench.evaluate(maps, **options).scores


def save_cat2000(data_dir, shape=(48, 64)):
    """Write two images in the layout of CAT2000."""
    root = Path(data_dir, "cat2000", "trainSet")
    (root / "FIXATIONLOCS" / "Art").mkdir(parents=True, exist_ok=True)
    for index in range(2):
        save(root / "Stimuli" / "Art" / f"{index}.jpg", np.zeros(shape, np.uint8))
        points = np.zeros(shape, np.uint8)
        points[[10, 20, 30], [20 + index, 40, 25]] = 1
        savemat(root / "FIXATIONLOCS" / "Art" / f"{index}.mat", {"fixLocs": points})
