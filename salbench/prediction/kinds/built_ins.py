"""One of salbench's own algorithms as a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from salbench.algorithms import learned
from salbench.algorithms.method import built_in
from salbench.prediction.maps import Map
from salbench.prediction.model import Model


def from_built_in(name: str, settings: Mapping[str, Any]) -> Model:
    method = built_in(name, settings)
    learned.check(name, method.parameters)

    def predict(images: Sequence[np.ndarray], seed: int) -> list[Map]:
        return [Map.finished(method(image, seed)) for image in images]

    return Model(predict)
