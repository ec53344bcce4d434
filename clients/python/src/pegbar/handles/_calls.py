"""The calls that give the first handle."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from pegbar._encode import Properties, Rate
from pegbar.handles._route import Route
from pegbar.handles._stack import AnimationHandle
from pegbar.records import Info

if TYPE_CHECKING:  # It is a base of the client.
    from pegbar.client import Client


class HandleCalls:
    """The methods of `Client` for handles."""

    def animation(self, address: str) -> AnimationHandle:
        """The handle of an Animation, which gives those of its layers, strips and channels."""
        route = Route(cast("Client", self))
        id = route.reader().get_data_block(address, "animation").id
        return AnimationHandle(id, route, id)

    def create_animation(
        self,
        name: str,
        *,
        rate: Rate = 24,
        additive: bool = False,
        info: Info | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> AnimationHandle:
        """`Edit.create_animation`, as a handle does it: in the open edit, or in a commit."""
        route = Route(cast("Client", self))
        new_id, _ = route.change(
            "Create animation",
            lambda edit: edit.create_animation(
                name, rate=rate, additive=additive, info=info, properties=properties, id=id
            ),
        )
        return AnimationHandle(new_id, route, new_id)
