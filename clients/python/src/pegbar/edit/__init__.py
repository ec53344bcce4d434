"""Builds a batch of edits, for one commit or for a draft."""

from __future__ import annotations

from types import TracebackType

from pegbar.edit._body_tools import BodyToolEdits
from pegbar.edit._channels import ChannelEdits
from pegbar.edit._clean_tools import CleanToolEdits
from pegbar.edit._clip_tools import ClipToolEdits
from pegbar.edit._ik_tools import IkToolEdits
from pegbar.edit._keys import KeyEdits
from pegbar.edit._layers import LayerEdits
from pegbar.edit._libraries import LibraryEdits
from pegbar.edit._links import LinkEdits
from pegbar.edit._markers import MarkerEdits
from pegbar.edit._poses import PoseEdits
from pegbar.edit._publishing import PublishingEdits
from pegbar.edit._rig_tools import RigEdits
from pegbar.edit._scenes import SceneEdits
from pegbar.edit._simulation_tools import SimulationToolEdits
from pegbar.edit._spacetime_tools import SpacetimeToolEdits
from pegbar.edit._strips import StripEdits
from pegbar.edit._time_tools import TimeToolEdits
from pegbar.edit._tools import ToolEdits


class Edit(
    SceneEdits,
    RigEdits,
    LayerEdits,
    StripEdits,
    ChannelEdits,
    KeyEdits,
    MarkerEdits,
    ToolEdits,
    CleanToolEdits,
    TimeToolEdits,
    ClipToolEdits,
    BodyToolEdits,
    SpacetimeToolEdits,
    IkToolEdits,
    SimulationToolEdits,
    PoseEdits,
    PublishingEdits,
    LinkEdits,
    LibraryEdits,
):
    """A batch of edits, made by `Client.edit`. Nothing is sent until it is committed.

    Each edit sees the result of those before it. Data-blocks are named by address, and slots,
    layers and strips by id or name, where "" means the only one. The `create_` methods return the
    new id. The `update_` methods leave alone what is None. `channels` is as in
    `Reader.list_channels`, so no `layer` there means every layer.

    As a context manager it commits at the end, unless it is empty or the block raised.
    """

    def __enter__(self) -> Edit:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None and self._request.edits:
            self.commit()
