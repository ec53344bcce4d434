"""Reads one state of the library."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _decode, _encode, _enums, _methods
from pegbar._encode import Span
from pegbar._layouts import Layouts
from pegbar._session import Session
from pegbar.edit import Edit
from pegbar.errors import ReplyTooLargeError
from pegbar.ghosts import Ghosts
from pegbar.keys import Keys, decode_keys
from pegbar.poses import (
    Poses,
    PoseStream,
    Progress,
    Times,
    decode_arrays,
    encode_query,
    encode_times,
    gather,
)
from pegbar.records import Channel, ChannelSet, DataBlock, Joint, Layer, Slot, Strip
from pegbar.selector import Channels, Names
from pegbar.v1 import (
    animation_service_pb2,
    channel_pb2,
    evaluation_service_pb2,
    ghost_pb2,
    ghost_service_pb2,
    library_service_pb2,
    pose_pb2,
    read_pb2,
)


class Reader:
    """All the reading calls. A `Client` reads the head, and `at` gives any other state.

    Data-blocks are named by address: an id, a name, or `type/name`. The `list_` methods fetch
    pages as they are iterated, all at the revision of the first; `page_size` 0 is the default.
    """

    def __init__(
        self, session: Session, layouts: Layouts, read: read_pb2.ReadOptions | None
    ) -> None:
        self._session = session
        self._layouts = layouts
        self._read = read

    def at(
        self, revision: int | None = None, *, draft: Edit | None = None, min_revision: int = 0
    ) -> Reader:
        """Reads another state of the library. Makes no call itself.

        Args:
            revision: The library as it was after this commit. None means the head.
            draft: Edits to apply for each read, as they stand now. Nothing is stored.
            min_revision: Reads fail unless the head has reached this.
        """
        read = read_pb2.ReadOptions(
            revision=revision, min_revision=min_revision, draft=draft.messages if draft else ()
        )
        return Reader(self._session, self._layouts, read)

    def revision(self) -> int:
        """The revision that this reads now."""
        request = library_service_pb2.ListDataBlocksRequest(read=self._read, page_size=1)
        return self._session.call(_methods.LIST_DATA_BLOCKS, request).revision

    def get_data_block(self, address: str, type: str | None = None) -> DataBlock:
        """One data-block, which must be of `type` if that is given."""
        request = library_service_pb2.GetDataBlockRequest(
            data_block=address, type=_enums.DATA_BLOCK_TYPE.number(type), read=self._read
        )
        return _decode.data_block(self._session.call(_methods.GET_DATA_BLOCK, request).data_block)

    def list_data_blocks(
        self, type: str | None = None, *, page_size: int = 0
    ) -> Iterator[DataBlock]:
        """Data-blocks by type and then by name."""
        request = library_service_pb2.ListDataBlocksRequest(
            type=_enums.DATA_BLOCK_TYPE.number(type), read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_DATA_BLOCKS, request):
            yield from map(_decode.data_block, page.data_blocks)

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
        """Layers from the bottom up, each followed by its children."""
        request = animation_service_pb2.ListLayersRequest(
            animation=animation, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_LAYERS, request):
            yield from map(_decode.layer, page.layers)

    def list_strips(
        self, animation: str, *, layer: str = "", page_size: int = 0
    ) -> Iterator[Strip]:
        """The strips of one layer, or of all."""
        request = animation_service_pb2.ListStripsRequest(
            animation=animation, layer=layer, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_STRIPS, request):
            yield from map(_decode.strip, page.strips)

    def list_channels(
        self,
        animation: str,
        channels: Channels = (),
        *,
        layer: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Iterator[Channel]:
        """Channels by layer, slot and path.

        `channels` is a `Selector`, or just its paths. A `layer` or `slot` that is given takes the
        place of the selector's.
        """
        request = animation_service_pb2.ListChannelsRequest(
            channels=_encode.selector(animation, channels, layer, slot),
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
        frames: Span | None = None,
        layer: str = "",
        slot: str = "",
        page_size: int = 0,
    ) -> Iterator[Keys]:
        """What `get_keys` returns, a page at a time."""
        address = channel_pb2.ChannelAddress(animation=animation, layer=layer, slot=slot, path=path)
        for page in self._key_pages(address, frames, page_size):
            yield decode_keys([page])

    def get_keys(
        self,
        animation: str,
        path: str,
        *,
        frames: Span | None = None,
        layer: str = "",
        slot: str = "",
    ) -> Keys:
        """One channel's keys: on one frame, from (first, last), or all.

        `path` is as `list_channels` gives it. A `layer` or `slot` of "" means the only one.
        """
        address = channel_pb2.ChannelAddress(animation=animation, layer=layer, slot=slot, path=path)
        return decode_keys(list(self._key_pages(address, frames, 0)))

    def evaluate(
        self,
        subject: str,
        frames: Times | None = None,
        *,
        seconds: Times | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
        progress: Progress | None = None,
    ) -> Poses:
        """The poses of an Animation or an Object, however many.

        Args:
            subject: An address.
            frames: One frame, any sequence of them, or a `Range`.
            seconds: Instead of `frames`.
            format: One of those that `Poses` describes.
            targets: The joints or properties wanted, in this order. None given means all.
            slot: One of an Animation's slots, instead of all.
            solo: Play only these layers, with their children and within their parents, even if they
                are muted or not the chosen child. Like `mute`, it is for this call alone.
            mute: Leave out these layers, even if soloed.
            progress: Told the count of poses as they arrive.
        """
        query = encode_query(subject, format, targets, slot, solo, mute)
        known = self._layouts.find(query)
        request = evaluation_service_pb2.EvaluateRequest(
            query=query,
            times=encode_times(frames, seconds),
            read=self._read,
            known_layout=known.fingerprint if known else 0,
        )
        try:
            reply = self._session.call(_methods.EVALUATE, request)
        except ReplyTooLargeError:
            return gather(self._stream(query, request.times), progress)
        layout = self._layouts.resolve(query, known, reply.layout)
        poses = Poses(reply.revision, layout, *decode_arrays([reply.poses], layout))
        if progress:
            progress(len(poses), len(poses))
        return poses

    def stream_poses(
        self,
        subject: str,
        frames: Times | None = None,
        *,
        seconds: Times | None = None,
        format: str = "world_matrices",
        targets: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> PoseStream:
        """What `evaluate` returns, in runs that need not fit in memory together."""
        query = encode_query(subject, format, targets, slot, solo, mute)
        return self._stream(query, encode_times(frames, seconds))

    def ghosts(
        self,
        subject: str,
        playhead: float,
        *,
        before: int = 2,
        after: int = 2,
        step: float = 1,
        keys_only: bool = False,
        format: str = "world_matrices",
        targets: Names = (),
        slot: str = "",
        solo: Names = (),
        mute: Names = (),
    ) -> Ghosts:
        """The poses around a playhead, `step` frames apart.

        With `keys_only` they are `step` keys apart, on the frames where an unmuted layer has one,
        and there may be fewer. The other arguments are as in `evaluate`.
        """
        pose = encode_query(subject, format, targets, slot, solo, mute)
        known = self._layouts.find(pose)
        query = ghost_pb2.GhostQuery(
            pose=pose, playhead=playhead, before=before, after=after, step=step, keys_only=keys_only
        )
        request = ghost_service_pb2.GetGhostsRequest(
            query=query, read=self._read, known_layout=known.fingerprint if known else 0
        )
        pages = list(self._session.pages(_methods.GET_GHOSTS, request))
        layout = self._layouts.resolve(pose, known, pages[0].layout)
        arrays = decode_arrays([page.ghosts for page in pages], layout)
        return Ghosts(pages[0].revision, layout, *arrays, playhead)

    def _stream(self, query: pose_pb2.PoseQuery, times: pose_pb2.Times) -> PoseStream:
        request = evaluation_service_pb2.StreamPosesRequest(
            query=query, times=times, read=self._read
        )
        return PoseStream(*self._session.stream(_methods.STREAM_POSES, request))

    def _key_pages(
        self, address: channel_pb2.ChannelAddress, frames: Span | None, page_size: int
    ) -> Iterator[animation_service_pb2.ListKeysResponse]:
        request = animation_service_pb2.ListKeysRequest(
            channel=address, range=_encode.span(frames), read=self._read, page_size=page_size
        )
        return self._session.pages(_methods.LIST_KEYS, request)
