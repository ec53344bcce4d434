"""Makes a handle's methods from those of `Reader` and `Edit`, with their types and docstrings."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pegbar.edit import Edit
from pegbar.handles._route import Route
from pegbar.reader import Reader
from pegbar.records import CommitResult

if TYPE_CHECKING:  # Python 3.9 has neither, and needs neither to run.
    from typing_extensions import Concatenate, ParamSpec

    Rest = ParamSpec("Rest")

Result = TypeVar("Result")


class Forwarder(Protocol):
    """A handle."""

    _route: Route

    def _arguments(self) -> tuple[str, str]:
        """The Animation's id, and the part's id or path."""

    def _scope(self) -> Mapping[str, str]:
        """The `layer`, `strip` and `slot` that it stands for, and the `parent` of a new layer."""


def reads(
    method: Callable[Concatenate[Reader, str, Rest], Result],
) -> Callable[Concatenate[Forwarder, Rest], Result]:
    """For a read of an Animation, which a layer or strip narrows."""
    return _read(method, 1)


def reads_part(
    method: Callable[Concatenate[Reader, str, str, Rest], Result],
) -> Callable[Concatenate[Forwarder, Rest], Result]:
    """For a read whose second argument is the handle's own."""
    return _read(method, 2)


def changes(
    method: Callable[Concatenate[Edit, str, Rest], None],
) -> Callable[Concatenate[Forwarder, Rest], CommitResult | None]:
    """For a change of an Animation, which a layer or strip narrows."""
    return _change(method, 1, lambda handle, id, commit: commit)


def changes_part(
    method: Callable[Concatenate[Edit, str, str, Rest], None],
) -> Callable[Concatenate[Forwarder, Rest], CommitResult | None]:
    """For a change whose second argument is the handle's own."""
    return _change(method, 2, lambda handle, id, commit: commit)


def creates(
    method: Callable[Concatenate[Edit, str, Rest], str], wrap: Callable[[Any, str], Result]
) -> Callable[Concatenate[Forwarder, Rest], Result]:
    """For what is made in an Animation. `wrap` takes the handle and the new id."""
    return _change(method, 1, lambda handle, id, commit: wrap(handle, id))


def creates_in_part(
    method: Callable[Concatenate[Edit, str, str, Rest], str], wrap: Callable[[Any, str], Result]
) -> Callable[Concatenate[Forwarder, Rest], Result]:
    """Likewise, where the second argument is the handle's own."""
    return _change(method, 2, lambda handle, id, commit: wrap(handle, id))


def _read(method: Callable[..., Any], count: int) -> Callable[..., Any]:
    fill = _Filler(method, count)

    def read(self: Forwarder, /, *arguments: Any, **keywords: Any) -> Any:
        return fill.call(self._route.reader(), self, arguments, keywords)

    return fill.describe(read)


def _change(
    method: Callable[..., Any], count: int, answer: Callable[[Any, Any, Any], Any]
) -> Callable[..., Any]:
    fill = _Filler(method, count)
    message = method.__name__.replace("_", " ").capitalize()

    def change(self: Forwarder, /, *arguments: Any, **keywords: Any) -> Any:
        id, commit = self._route.change(
            message, lambda edit: fill.call(edit, self, arguments, keywords)
        )
        return answer(self, id, commit)

    return fill.describe(change)


class _Filler:
    """Calls a method with a handle's first `count` arguments, and what it takes of its scope."""

    def __init__(self, method: Callable[..., Any], count: int) -> None:
        self._method = method
        self._count = count
        this, *others = inspect.signature(method).parameters.values()
        self._signature = inspect.Signature([this, *others[count:]])

    def call(
        self,
        target: Reader | Edit,
        handle: Forwarder,
        arguments: tuple[Any, ...],
        keywords: Mapping[str, Any],
    ) -> Any:
        scope = {
            name: value for name, value in handle._scope().items() if value and self._takes(name)
        }
        own = handle._arguments()[: self._count]
        return self._method(target, *own, *arguments, **scope, **keywords)

    def describe(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Makes `help` show the method as it is called on a handle."""
        function.__name__ = self._method.__name__
        function.__qualname__ = self._method.__qualname__
        function.__doc__ = self._method.__doc__
        vars(function)["__signature__"] = self._signature
        return function

    def _takes(self, name: str) -> bool:
        # To any other method, `parent` is where the handle itself is to go.
        if name == "parent":
            return self._method is Edit.create_layer
        return name in self._signature.parameters
