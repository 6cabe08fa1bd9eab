"""How to feed an ONNX model."""

import os
import re
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from salbench.frozen import Frozen, Location

# How the format names a file of weights: the key "location", then the name's length as a varint.
EXTERNAL_FILE = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


class OnnxModel(Frozen):
    """A model and its preprocessing: (pixel × scale − mean) / std."""

    model: Location
    size: tuple[PositiveInt, PositiveInt] | None = Field(
        None, description="height, width; default: the model's, or else the image's"
    )
    scale: float = 1 / 255
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[float, float, float] = (1, 1, 1)
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] | None = Field(
        None, description="default: the model's, or else nchw"
    )
    output: NonNegativeInt | str = Field(0, description="the number or name of the map's output")
    activation: Literal["none", "sigmoid", "exp"] | None = None
    providers: tuple[str, ...] = Field(
        ("CPUExecutionProvider",), min_length=1, description="onnxruntime's, in order of preference"
    )

    def files(self) -> list[Path]:
        """Return the model, and the files beside it that hold its weights."""
        content = self.model.read_bytes() if self.model.is_file() else b""
        names = set()
        for match in EXTERNAL_FILE.finditer(content):
            length = sum((byte & 127) << 7 * place for place, byte in enumerate(match[1]))
            names.add(os.fsdecode(content[match.end() : match.end() + length]))
        return [self.model, *(self.model.parent / name for name in sorted(names))]
