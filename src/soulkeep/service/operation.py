"""Declaring an operation. The HTTP API, its schema and its client all follow from this."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from soulkeep.service.keep import Keep

P = ParamSpec("P")
T = TypeVar("T")

OPERATIONS: dict[str, Callable[..., Any]] = {}
"""By name, such as `proposals/propose`. It fills as the service's modules are imported."""


def operation(function: Callable[Concatenate[Keep, P], T]) -> Callable[Concatenate[Keep, P], T]:
    """Run here or, if the Keep stands for a server, there.

    The function must authorise its caller, and its arguments and result must be JSON. An argument
    that is not, such as a callable, needs a default and works only on a local store.
    """
    topic = function.__module__.removeprefix("soulkeep.service.").replace(".", "/")
    name = f"{topic}/{function.__name__}"
    OPERATIONS[name] = function

    @wraps(function)
    def run(keep: Keep, /, *arguments: P.args, **options: P.kwargs) -> T:
        if keep.server is None:
            return function(keep, *arguments, **options)
        result: T = keep.server.call(keep, name, arguments, options)
        return result

    return run
