"""Reads of data-blocks, and of what is stored in them."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _decode, _encode, _enums, _methods, _strip_messages
from pegbar._encode import Span
from pegbar.keys import Keys, decode_keys
from pegbar.reader._state import State
from pegbar.records import BindingReport, Channel, ChannelSet, DataBlock, Joint, Layer, Slot
from pegbar.selector import Channels
from pegbar.strips import Strip
from pegbar.v1 import (
    animation_service_pb2,
    channel_pb2,
    library_service_pb2,
)


class ContentReads(State):
    """The methods of `Reader` for data-blocks, layers, strips, channels and keys."""

    def get_data_block(
        self, address: str, type: str | None = None, *, resolve_override: bool = False
    ) -> DataBlock:
        """One data-block, which must be of `type` if that is given.

        Without one, a name that several types share means the Animation. `resolve_override` fills
        in what an override takes from its source.
        """
        if type:
            return self._get(address, type, resolve_override=resolve_override)
        return self._get_any(address, resolve_override=resolve_override)

    def list_data_blocks(
        self, type: str | None = None, *, all_libraries: bool = False, page_size: int = 0
    ) -> Iterator[DataBlock]:
        """The data-blocks of the working library, or of all, by library, type and name."""
        request = library_service_pb2.ListDataBlocksRequest(
            type=_enums.DATA_BLOCK_TYPE.number(type),
            all_libraries=all_libraries,
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_DATA_BLOCKS, request):
            yield from map(_decode.data_block, page.data_blocks)

    def get_binding(self, data_block: str) -> BindingReport:
        """How the channels that a data-block plays fit it, or an Animation's its own slots."""
        request = library_service_pb2.GetBindingRequest(
            data_block=self._id_of(data_block), read=self._read
        )
        return _decode.binding(self._session.call(_methods.GET_BINDING, request).binding)

    def list_joints(self, skeleton: str, *, page_size: int = 0) -> Iterator[Joint]:
        """A Skeleton's joints, parents first."""
        request = library_service_pb2.ListJointsRequest(
            skeleton=skeleton, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_JOINTS, request):
            yield from map(_decode.joint, page.joints)

    def list_slots(self, animation: str, *, page_size: int = 0) -> Iterator[Slot]:
        """Slots in the order of their creation."""
        request = animation_service_pb2.ListSlotsRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_SLOTS, request):
            yield from map(_decode.slot, page.slots)

    def list_layers(self, animation: str, *, page_size: int = 0) -> Iterator[Layer]:
        """Layers from the bottom up, each followed by those of its Meta strips and its children."""
        request = animation_service_pb2.ListLayersRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_LAYERS, request):
            yield from map(_decode.layer, page.layers)

    def list_strips(
        self, animation: str, *, layer: str = "", page_size: int = 0
    ) -> Iterator[Strip]:
        """The strips of one layer by start, or those of all and then the key groups."""
        request = animation_service_pb2.ListStripsRequest(
            animation=animation, layer=layer, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_STRIPS, request):
            yield from map(_strip_messages.decode, page.strips)

    def list_channels(
        self,
        animation: str,
        channels: Channels = (),
        *,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Iterator[Channel]:
        """Channels by layer, strip, slot and path.

        `channels` is a `Selector`, or just its paths. A `layer`, `strip` or `slot` that is given
        takes the place of the selector's.
        """
        request = animation_service_pb2.ListChannelsRequest(
            channels=_encode.selector(animation, channels, layer, strip, slot),
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_CHANNELS, request):
            yield from map(_decode.channel, page.channels)

    def list_channel_sets(self, animation: str, *, page_size: int = 0) -> Iterator[ChannelSet]:
        """Channel sets by name."""
        request = animation_service_pb2.ListChannelSetsRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_CHANNEL_SETS, request):
            yield from map(_decode.channel_set, page.channel_sets)

    def list_keys(
        self,
        animation: str,
        path: str,
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Iterator[Keys]:
        """What `get_keys` returns, a page at a time."""
        address = _encode.address(animation, path, layer, strip, slot)
        for page in self._key_pages(address, range, page_size):
            yield decode_keys([page])

    def get_keys(
        self,
        animation: str,
        path: str,
        *,
        range: Span | None = None,
        layer: str = "",
        strip: str = "",
        slot: str = "",
    ) -> Keys:
        """One channel's keys: on one frame, from (first, last), or all.

        `path` is as `list_channels` gives it. A `layer`, `strip` or `slot` of "" is the only one.
        """
        address = _encode.address(animation, path, layer, strip, slot)
        return decode_keys(list(self._key_pages(address, range, 0)))

    def _key_pages(
        self, address: channel_pb2.ChannelAddress, range: Span | None, page_size: int
    ) -> Iterator[animation_service_pb2.ListKeysResponse]:
        request = animation_service_pb2.ListKeysRequest(
            channel=address, range=_encode.span(range), read=self._read, page_size=page_size
        )
        return self._session.pages(_methods.LIST_KEYS, request)
