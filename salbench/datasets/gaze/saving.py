"""Prepared fixations in a file of their own, so that a run's jobs need not read a table again."""

import io
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from salbench.datasets.gaze.recording import COLUMNS, Gaze
from salbench.file_checks import reading


def gaze_as_bytes(images: Mapping[str, Gaze]) -> bytes:
    """Return a series of arrays: a list of the images, and then each column of all of them."""
    listed = []
    for name, gaze in images.items():
        present = [column for column in COLUMNS if getattr(gaze, column) is not None]
        facts = {"shape": gaze.shape, "is_traced": gaze.is_traced, "corrections": gaze.corrections}
        doubt = {"order_doubt": gaze.order_doubt} if gaze.order_doubt else {}
        listed.append([name, len(gaze.points), present, facts | doubt])
    file = io.BytesIO()
    np.save(file, np.frombuffer(json.dumps(listed).encode(), np.uint8))
    for column in COLUMNS:
        parts = [getattr(gaze, column) for gaze in images.values()]
        np.save(file, np.concatenate([part for part in parts if part is not None] or [[]]))
    return file.getvalue()


def read_saved_gaze(path: Path) -> dict[str, Gaze]:
    """Read a file that holds what `gaze_as_bytes` returned."""
    with reading(path, "a run's copy of the fixations"), path.open("rb") as file:
        listed = json.loads(np.load(file).tobytes())
        columns = {column: np.load(file) for column in COLUMNS}
    images, used = {}, dict.fromkeys(COLUMNS, 0)
    for name, count, present, facts in listed:
        own = {}
        for column in present:
            own[column] = columns[column][used[column] : used[column] + count]
            used[column] += count
        height, width = facts["shape"]
        corrections = tuple(facts["corrections"])
        images[name] = Gaze(
            shape=(height, width),
            is_traced=facts["is_traced"],
            order_doubt=facts.get("order_doubt", ""),
            corrections=corrections,
            **own,
        )
    return images
