"""Edits of Rigs, and the tools that bake, match and switch them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from pegbar import _rig_messages, _tool_messages
from pegbar._arrays import ArrayLike
from pegbar._encode import Properties
from pegbar._tool_messages import visible_value
from pegbar.edit._data_blocks import DataBlockEdits
from pegbar.errors import InvalidValueError
from pegbar.records import Reference
from pegbar.rigs import Control, Node
from pegbar.tools import ToolScope
from pegbar.v1 import data_block_pb2, rig_tool_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class RigEdits(DataBlockEdits):
    """The methods of `Edit` for Rigs. `scope` is as in `ToolScope`.

    A tool's `player` is an Object that plays the slot, if its rig is meant, or a Collection or
    Scene. The result's `solver` says how well the pose was kept.
    """

    def create_rig(
        self,
        name: str,
        nodes: Node | Iterable[Node] = (),
        *,
        controls: Iterable[Control] = (),
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Rig from nodes of `pegbar.rigs`, with the controls that they use and these."""
        return self._create(name, properties, id, rig=_rig_messages.encode(nodes, controls))

    def update_rig(
        self,
        rig: str,
        *,
        nodes: Node | Iterable[Node] | None = None,
        controls: Iterable[Control] | None = None,
    ) -> None:
        """Replaces all its nodes, or all its controls. Nodes that define controls do both."""
        own = _rig_messages.encode(() if nodes is None else nodes, controls or ())
        if nodes is None and own.nodes:
            raise InvalidValueError("these controls are matched by new nodes; give all the nodes")
        fields = {"rig.nodes": nodes, "rig.controls": own.controls or controls}
        self._update(rig, data_block_pb2.DataBlock(rig=own), fields)

    def bake_rig(self, animation: str, *, player: str = "", **scope: Unpack[ToolScope]) -> None:
        """Writes what the rig makes of the pose as plain keys, and keys the rig off there."""
        tool = rig_tool_pb2.BakeRig(scope=_tool_messages.scope(animation, scope), player=player)
        self._add(bake_rig=tool)

    def match_rig(
        self,
        animation: str,
        rig: str | None = None,
        *,
        clip: str | Reference | None = None,
        player: str = "",
        **scope: Unpack[ToolScope],
    ) -> None:
        """Keys a rig on, and its controls so that it gives the poses of `clip`.

        The defaults are the active rig, and what the Animation's own layers give.
        """
        tool = rig_tool_pb2.MatchRig(
            scope=_tool_messages.scope(animation, scope),
            rig=self._reference(rig, "rig"),
            clip=self._reference(clip, "animation"),
            player=player,
        )
        self._add(match_rig=tool)

    def switch_rig(
        self,
        animation: str,
        frame: float,
        rig: str | None = None,
        *,
        values: Mapping[str, ArrayLike] | None = None,
        player: str = "",
        **scope: Unpack[ToolScope],
    ) -> None:
        """From a frame on, changes the rig or controls, and keys what keeps the pose there.

        A `rig` of "" is none, and None leaves it as it is. `values` are by the controls' paths.
        """
        tool = rig_tool_pb2.SwitchRig(
            scope=_tool_messages.scope(animation, scope),
            frame=frame,
            rig=rig,
            values=[visible_value(path, value) for path, value in (values or {}).items()],
            player=player,
        )
        self._add(switch_rig=tool)
