"""Maps that exist already as a model, which can add a blur or a centre prior to them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from salbench.algorithms.method import parse_parameters
from salbench.datasets.activation import Reading
from salbench.datasets.images import read_map
from salbench.prediction.kinds.functions import CommonParameters
from salbench.prediction.maps import Map
from salbench.prediction.model import Model


def from_folder(
    name: str, reading: Reading, settings: Mapping[str, Any], kind: str | None
) -> Model:
    def read(file: str) -> Map:
        values = read_map(file, is_log=reading.is_log, channel=reading.channel)
        return Map(values, (values.shape[0], values.shape[1]), reading)

    return from_maps(name, read, settings, kind)


def from_maps(
    name: str, read: Callable[[str], Map], settings: Mapping[str, Any], kind: str | None
) -> Model:
    options = parse_parameters(name, CommonParameters, settings)

    def predict(maps: Sequence[Map], seed: int) -> list[Map]:
        return [each.postprocessed(options.blur, options.center_prior, kind) for each in maps]

    return Model(predict, read=read)
