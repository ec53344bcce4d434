"""The names that an argument can take, as the server has them."""

from __future__ import annotations

from argparse import Action, Namespace
from collections.abc import Iterable
from itertools import islice
from typing import Callable

from pegbar.cli import lookup
from pegbar.client import Client
from pegbar.errors import PegbarError
from pegbar.reader import MAIN_LIBRARY

# It is given the other arguments, and what was typed for this one.
_Lister = Callable[[Client, Namespace, str], Iterable[str]]

_MOST = 1000


def takes_names(action: Action) -> bool:
    """Whether the argument names something that the server holds."""
    return _lister(action) is not None


def known_names(client: Client, args: Namespace, action: Action, typed: str) -> list[str]:
    """Some names for the argument, and among them those like `typed`. Empty if a call fails."""
    lister = _lister(action)
    try:
        found = islice(lister(client, args, typed), _MOST) if lister else ()
        return [name for name in dict.fromkeys(found) if name]
    except PegbarError:
        return []


def _data_blocks(only: str | None) -> _Lister:
    def lister(client: Client, _: Namespace, typed: str) -> Iterable[str]:
        # A search finds it among any number, but may miss a typo in a short word.
        for result in client.search(typed.rpartition("/")[2], types=only or ()).page:
            yield lookup.short_address(client, result.data_block)
        for block in client.list_data_blocks(only, all_libraries="/" in typed):
            yield f"{block.library}/{block.name}" if "/" in typed else block.name

    return lister


def _subject(args: Namespace) -> str:
    given = (getattr(args, name, None) for name in ("animation", "subject", "address"))
    listed = getattr(args, "addresses", None) or ()
    return next(filter(None, (*given, *listed)), "")


def _libraries(client: Client, _: Namespace, __: str) -> Iterable[str]:
    # The working one may be the mistyped one.
    return (library.name for library in client.in_library(MAIN_LIBRARY).list_libraries())


def _layers(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (layer.name for layer in client.list_layers(_subject(args)))


def _strips(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (strip.name for strip in client.list_strips(_subject(args)))


def _slots(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (slot.label for slot in client.list_slots(_subject(args)))


def _paths(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (channel.path for channel in client.list_channels(_subject(args)))


def _channel_sets(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (each.name for each in client.list_channel_sets(_subject(args)))


def _named_ranges(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (each.name for each in client.list_named_ranges(_subject(args)))


def _events(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return (event.name for event in client.list_events(_subject(args)))


def _joints(client: Client, args: Namespace, _: str) -> Iterable[str]:
    return client.evaluate(_subject(args), [0]).targets


_BY_METAVAR: dict[object, _Lister] = {
    "LIBRARY": _libraries,
    "B": _data_blocks("animation"),
    "POSE": _data_blocks("animation"),
    "SCENE": _data_blocks("scene"),
    "OTHER": _data_blocks(None),
}
_BY_DEST: dict[str, _Lister] = {
    **dict.fromkeys(("address", "addresses", "subject", "compatible_with"), _data_blocks(None)),
    **dict.fromkeys(("animation", "like"), _data_blocks("animation")),
    "skeleton": _data_blocks("skeleton"),
    **dict.fromkeys(("library", "libraries", "from_library", "to_library"), _libraries),
    **dict.fromkeys(("layer", "in_layer", "layers", "choose", "mute", "solo"), _layers),
    **dict.fromkeys(("joint", "joints", "chosen_joints", "subtrees", "trail"), _joints),
    **dict.fromkeys(("path", "paths"), _paths),
    **dict.fromkeys(("channel_set", "sets"), _channel_sets),
    **dict.fromkeys(("named_range", "named_ranges"), _named_ranges),
    "strip": _strips,
    "slot": _slots,
    "event": _events,
}


def _lister(action: Action) -> _Lister | None:
    if action.nargs == 0 or action.choices:
        return None
    return _BY_METAVAR.get(action.metavar) or _BY_DEST.get(action.dest)
