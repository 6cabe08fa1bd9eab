"""What a user can say about a method, in its code or in the config."""

from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar, get_args

from pydantic import Field, ValidationError, model_validator

from salbench.datasets.activation import Activation, Reading, Returns
from salbench.datasets.options import Channel
from salbench.errors import InputError, public_call
from salbench.frozen import Frozen, Location
from salbench.prediction.onnx_settings import OnnxModel

ATTRIBUTE = "__salbench__"
Target = TypeVar("Target")
ScanpathReturns = Literal["scanpaths", "next-fixation"]


class Declarations(Frozen):
    """How a method is called and what it returns.

    None means that nothing was said, so that the config can add to what the code declares.
    """

    factory: bool | None = Field(None, description="it takes the parameters and returns a function")
    batch_size: int | None = Field(None, ge=1, description="it takes a list of this many images")
    sequential: bool | None = Field(
        None, description="a new instance gets each subfolder's frames in order, as for video"
    )
    activation: Activation | None = Field(None, description="of its output")
    returns: Returns | ScanpathReturns | None = None
    map_channel: Channel | None = Field(None, description="of a folder's files with transparency")
    threads: int | None = Field(None, ge=1, description="default: 1")
    gpu: int | None = Field(None, ge=0, description="the number of cards that it needs")
    time_limit: float | None = Field(None, gt=0, description="in seconds, for each image")
    check: bool | None = Field(None, description="false skips the checks of its state and cache")
    trained_on: list[str] | None = Field(None, description="data sets, marked beside its scores")

    @property
    def reading(self) -> Reading:
        returns = self.returns
        if returns == "scanpaths" or returns == "next-fixation":
            return Reading(self.activation)
        return Reading(self.activation, returns, self.map_channel)

    @property
    def returns_scanpaths(self) -> bool:
        """Whether it returns scanpaths, or a model of the next fixation."""
        return self.returns in get_args(ScanpathReturns)

    def said(self) -> dict[str, Any]:
        """Return the declarations that were made."""
        values = {name: getattr(self, name) for name in Declarations.model_fields}
        return {name: value for name, value in values.items() if value is not None}


class OwnMethod(Declarations):
    """A user's method, as the config describes it."""

    function: str | None = Field(None, description="file.py:name or module:name, also of a class")
    onnx: OnnxModel | None = None
    maps: Location | dict[str, Location] | None = Field(None, description="or one per data set")
    scanpaths: Location | dict[str, Location] | None = Field(
        None, description="a file of predicted scanpaths, or one per data set"
    )
    scanpath_size: str | None = Field(None, description="in place of the run's")
    scanpath_columns: str | None = Field(None, description="in place of the run's")
    label: str | None = None
    parameters: dict[str, Any] = {}
    depends: list[Location] = Field([], description="files or folders whose change redoes its maps")

    @model_validator(mode="after")
    def one_source(self) -> Self:
        sources = (self.function, self.onnx, self.maps, self.scanpaths)
        if sum(source is not None for source in sources) != 1:
            raise ValueError("give exactly one of function, onnx, maps, scanpaths")
        if (self.scanpath_size or self.scanpath_columns) and self.scanpaths is None:
            raise ValueError("scanpath_size and scanpath_columns go with scanpaths")
        if self.returns_scanpaths and not self.function:
            raise ValueError(f"returns: {self.returns} goes with function")
        if self.map_channel and self.maps is None:
            raise ValueError("map_channel goes with maps")
        return self


def declared(**values: Any) -> Declarations:
    try:
        return Declarations(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"cannot declare {problem['loc'][0]}: {problem['msg']}") from None


@public_call
def method(
    *,
    factory: bool | None = None,
    batch_size: int | None = None,
    sequential: bool | None = None,
    activation: Activation | None = None,
    returns: Returns | ScanpathReturns | None = None,
    threads: int | None = None,
    gpu: int | None = None,
    time_limit: float | None = None,
    check: bool | None = None,
    trained_on: list[str] | None = None,
) -> Callable[[Target], Target]:
    """Declare how a function or a class is called, and what it returns. It is left as it is.

    A `factory` takes the parameters and returns the function. With `batch_size` that takes a list
    of images. With `sequential` a new instance gets each subfolder's frames in order. `activation`
    turns logits into a map, and `returns` marks a density, "scanpaths" or a "next-fixation" model.
    Those two, `sequential`, `threads`, `gpu`, `check` and `trained_on` are read before the code is
    run, so write them as constants.
    """
    said = declared(**locals()).said()

    def declare(target: Target) -> Target:
        setattr(target, ATTRIBUTE, said)
        return target

    return declare
