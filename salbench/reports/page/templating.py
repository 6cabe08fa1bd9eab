"""The templates' environment, in which text stays text and no home directory gets through."""

import base64
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from salbench.runs.portable import home_folders

_FOLDER = Path(__file__).parent
# The results may come from another machine, so this one's home is not the only one to look for.
_USUAL_HOMES = (
    r"/(?:home|Users)/[\w@+-]+(?:\.[\w@+-]+)*",
    r"[A-Za-z]:\\+Users\\+[^\\'\"\n]+(?=\\)",
    "/root",
)


def fill(template: str, **context: Any) -> str:
    return _environment(home_pattern()).get_template(template).render(context)


@cache
def _environment(homes: re.Pattern[str]) -> Environment:
    """Return the environment that hides these homes. It keeps the templates that it compiles."""

    def printed(value: Any) -> Any:
        is_text = isinstance(value, str | Path) and not isinstance(value, Markup)
        return homes.sub("~", str(value)) if is_text else value

    def script_data(value: Any) -> Markup:
        text = json.dumps(_each_text(value, printed), separators=(",", ":"), allow_nan=False)
        return Markup(text.replace("<", "\\u003c"))

    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["script_data"] = script_data
    environment.globals |= {"asset": _asset, "data_address": data_address}
    return environment


def home_pattern() -> re.Pattern[str]:
    """Return a pattern that finds a home directory in any text."""
    homes = [*map(re.escape, home_folders()), *_USUAL_HOMES]
    return re.compile(rf"(?<![\w.~-])(?:{'|'.join(homes)})(?![\w-]|\.\w)")


def data_address(media_type: str, content: bytes) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


def _each_text(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list) and not (value and isinstance(value[0], float)):
        return [_each_text(each, change) for each in value]
    return change(value)
