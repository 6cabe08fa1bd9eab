"""The one exception that means "your input needs fixing", and helpers to word it."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class InputError(ValueError):
    """A mistake in a file, option or array. The command prints it as one line and exits with 2."""


def one_line(error: InputError | OSError) -> str:
    """Return the message for a user, without Python's error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def refuse_unknown_keywords(given: Iterable[str], known: Collection[str]) -> None:
    """Raise InputError at the first keyword that is not known, and suggest the likely one."""
    for keyword in given:
        if keyword not in known:
            alike = get_close_matches(keyword, known, n=1)
            advice = f"did you mean {alike[0]}?" if alike else f"choose from {', '.join(known)}"
            raise InputError(f"there is no option {keyword!r}; {advice}")


def public_call(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Give a function of the public API the two promises that all of them make.

    A misspelt keyword raises InputError. And the caller's warning filters stay as they are,
    although the libraries that the function imports on first use add filters of their own.
    """
    parameters = inspect.signature(function).parameters
    takes_any_keyword = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    known = [name for name in parameters if name != "self"]

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if not takes_any_keyword:
            refuse_unknown_keywords(keywords, known)
        with warnings.catch_warnings():
            return function(*arguments, **keywords)

    return call


def describe(error: BaseException) -> str:
    """Return what a method raised, on one line."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "it asked for input, which a method cannot do (EOFError)"
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())
