"""Loading a chosen method, whatever its kind."""

from collections.abc import Mapping

from salbench.prediction.choice import Choice
from salbench.prediction.kinds.built_ins import from_built_in
from salbench.prediction.kinds.functions import from_function
from salbench.prediction.kinds.stored_maps import from_folder
from salbench.prediction.loading import load_function
from salbench.prediction.model import Model


def build(
    choice: Choice, trained: Mapping[str, str] | None = None, kind: str | None = None
) -> Model:
    """Load a method. `trained` points its parameters at the files that this run trained."""
    definition, settings = choice.definition, choice.settings | dict(trained or {})
    if definition is None:
        return from_built_in(choice.base, settings)
    if definition.function:
        target = load_function(definition.function)
        return from_function(choice.base, target, settings, definition.said(), kind)
    if definition.onnx:
        from salbench.prediction.kinds.onnx_models import load_model

        function = load_model(definition.onnx, threads=definition.threads or 1)
        said = {"activation": definition.onnx.activation} | definition.said()
        return from_function(choice.base, function, settings, said, kind)
    return from_folder(choice.name, definition.reading, settings, kind)


def modules_that_run(choice: Choice) -> list[str]:
    """Return the modules of salbench that stand between an image file and this method's map."""
    definition = choice.definition
    if definition is None:
        kinds = ["built_ins"]
    elif definition.maps is not None:
        kinds = ["stored_maps"]
    elif definition.onnx:
        kinds = ["functions", "onnx_models"]
    else:
        kinds = ["functions"]
    return ["salbench.prediction.loop", *(f"salbench.prediction.kinds.{each}" for each in kinds)]
