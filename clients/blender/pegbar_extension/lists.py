# mypy: disable-error-code="valid-type"
"""The rows of the sidebar's lists. They only show the session's state, and are never saved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty

import pegbar

from . import settings
from .following import Follower
from .session import session

_PLAIN: dict[str, Any] = {"options": {"SKIP_SAVE"}}


def active_follower() -> Follower | None:
    """That of the active Object."""
    link = settings.active_link(bpy.context)
    return session.follower(link) if link else None


def _shared(setting: str, absent: float) -> dict[str, Any]:
    """The getter and setter of a layer's setting that is kept on the server."""

    def read(row: LayerRow) -> Any:
        follower = active_follower()
        layer = follower.layer(row.id) if follower else None
        if not (follower and layer):
            return absent
        return follower.changes.get((row.id, setting), getattr(layer, setting))

    def write(row: LayerRow, value: Any) -> None:
        follower = active_follower()
        if follower and follower.layer(row.id) and value != read(row):
            follower.change_layer(row.id, setting, value)

    return {"get": read, "set": write, **_PLAIN}


def _is_solo(row: LayerRow) -> bool:
    follower = active_follower()
    return follower is not None and row.id in follower.solo


def _set_solo(row: LayerRow, value: bool) -> None:
    if follower := active_follower():
        (follower.solo.add if value else follower.solo.discard)(row.id)


def _layer_index(lists: Lists) -> int:
    follower = active_follower()
    ids = [row.id for row in lists.layers]
    return ids.index(follower.chosen_layer) if follower and follower.chosen_layer in ids else 0


def _choose_layer(lists: Lists, index: int) -> None:
    follower = active_follower()
    if follower and 0 <= index < len(lists.layers):
        follower.chosen_layer = lists.layers[index].id


def _search(lists: Lists, context: bpy.types.Context) -> None:
    if session.status == "CONNECTED":
        session.search(lists.query)


class ClipRow(bpy.types.PropertyGroup):
    """An Animation that the last search found."""

    id: StringProperty(**_PLAIN)


class LayerRow(bpy.types.PropertyGroup):
    """A layer of the active Object's clip."""

    id: StringProperty(**_PLAIN)
    depth: IntProperty(**_PLAIN)
    influence: FloatProperty(
        name="Influence",
        description="For everyone. It is saved on the server when you stop dragging",
        subtype="FACTOR",
        min=0,
        max=1,
        **_shared("influence", 1.0),
    )
    mute: BoolProperty(
        name="Mute", description="Leave this layer out, for everyone", **_shared("mute", False)
    )
    solo: BoolProperty(
        name="Solo",
        description="Play only the soloed layers, for you alone",
        get=_is_solo,
        set=_set_solo,
        **_PLAIN,
    )


class Lists(bpy.types.PropertyGroup):
    """The window manager's `pegbar`."""

    query: StringProperty(
        name="Search",
        description="Words of a clip's name, tags, catalogue, description or author",
        update=_search,
        options={"SKIP_SAVE", "TEXTEDIT_UPDATE"},
    )
    clips: CollectionProperty(type=ClipRow, **_PLAIN)
    clip_index: IntProperty(name="Clip", **_PLAIN)
    fit_scene: BoolProperty(
        name="Fit Scene to Clip",
        description="On a pull, give the scene the clip's frame rate and range",
        **_PLAIN,
    )
    layers: CollectionProperty(type=LayerRow, **_PLAIN)
    layer_index: IntProperty(name="Layer", get=_layer_index, set=_choose_layer, **_PLAIN)


def chosen(rows: Sequence[Any], index: int) -> str:
    """The id of a list's active row, or ""."""
    return str(rows[index].id) if 0 <= index < len(rows) else ""


def refresh() -> bool:
    """Brings the rows up to date. Returns whether any changed."""
    lists, follower = bpy.context.window_manager.pegbar, active_follower()
    was_chosen = chosen(lists.clips, lists.clip_index)
    clips = [{"id": id, "name": each.data_block.name} for id, each in session.results.items()]
    if changed := _fill(lists.clips, clips):
        lists.clip_index = (
            [*session.results].index(was_chosen) if was_chosen in session.results else 0
        )
    if follower and follower.changes:
        # A colleague's new layer must not take the place of the row that is being dragged.
        return changed
    layers = follower.snapshot.layers if follower and follower.snapshot else []
    return _fill(lists.layers, list(_from_the_top(layers, "", 0))) or changed


def _from_the_top(layers: list[pegbar.Layer], parent: str, depth: int) -> Iterator[dict[str, Any]]:
    """Each above its children. Those within Meta strips are left out."""
    for layer in reversed(layers):
        if layer.parent == parent:
            yield {"id": layer.id, "name": layer.name, "depth": depth}
            yield from _from_the_top(layers, layer.id, depth + 1)


def _fill(rows: Any, wanted: list[dict[str, Any]]) -> bool:
    if len(rows) == len(wanted) and all(
        getattr(row, name) == value
        for row, each in zip(rows, wanted)
        for name, value in each.items()
    ):
        return False
    rows.clear()
    for each in wanted:
        row = rows.add()
        for name, value in each.items():
            setattr(row, name, value)
    return True


CLASSES = (ClipRow, LayerRow, Lists)
