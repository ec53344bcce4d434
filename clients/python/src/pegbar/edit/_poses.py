"""Edits that take clips and poses out of an Animation, and put poses into one."""

from __future__ import annotations

from collections.abc import Mapping

from pegbar import _encode, _enums, _tool_messages
from pegbar._encode import Span
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.records import Info, Reference
from pegbar.selector import Channels
from pegbar.v1 import library_edit_pb2, strip_pb2, tool_pb2


class PoseEdits(Batch):
    """The methods of `Edit` for the pose library."""

    def extract_clip(
        self,
        animation: str,
        name: str,
        channels: Channels = (),
        *,
        range: Span | None = None,
        named_range: str = "",
        slot: str = "",
        start: float = 0,
        step: float = 1,
        tolerance: float = 0.001,
        info: Info | None = None,
        publish: bool = False,
        version_name: str = "",
        note: str = "",
        status: str | None = None,
        id: str | None = None,
    ) -> str:
        """Makes a clip, snippet or pose of plain keys from an Animation's result. Returns its id.

        Args:
            animation: The source, which may be in any library.
            name: That of the new Animation, in the working library.
            channels: Those to take, such as `Selector(subtrees="spine")`. By default all.
            range: (first, last), or one frame for a pose. By default the key range.
            named_range: One of the source's, instead of `range`.
            slot: Only this one.
            start: The frame on which the range begins in the new Animation.
            step: As in `bake`.
            tolerance: As in `bake`.
            info: How it is filed. Without a `kind`, it is a pose for one frame and else a clip.
            publish: Publishes it as version 1.
            version_name: As the `name` of `publish`.
            note: As in `publish`.
            status: As in `publish`.
            id: Its id, if that is to be chosen.
        """
        if not publish and (version_name or note or status):
            raise InvalidValueError("version_name, note and status need publish=True")
        version = library_edit_pb2.Publish(
            name=version_name, note=note, status=_enums.VERSION_STATUS.number(status)
        )
        extract = tool_pb2.ExtractClip(
            channels=_encode.selector(animation, channels, slot=slot),
            sampling=_tool_messages.sampling(range, step, tolerance),
            named_range=named_range,
            name=name,
            id=id or self._new_id(),
            info=_encode.info(info),
            start=start,
            publish=version if publish else None,
        )
        self._add(extract_clip=extract)
        return extract.id

    def apply_pose(
        self,
        animation: str,
        pose: str | Reference,
        frame: float,
        *,
        channels: Channels = (),
        weight: float = 1,
        layer: str = "",
        strip: str = "",
        slot: str = "",
        source_range: Span | None = None,
        pose_slot: str = "",
        path_map: Mapping[str, str] | None = None,
        joint_namespace: str = "",
    ) -> None:
        """Keys a layer so that the whole stack moves towards a pose or snippet.

        Args:
            animation: Where the keys go.
            pose: Any Animation. An additive one is combined onto what is shown.
            frame: Where its first frame goes.
            channels: Narrows the pose's channels down, as `Selector(sets="left hand")` does.
            weight: From 0, which keys what is shown, to 1.
            layer: As in `key_visible`.
            strip: As in `key_visible`.
            slot: As in `key_visible`.
            source_range: The pose's frames to use: one, or (first, last). By default all.
            pose_slot: The pose's slot. "" means the one that a strip would play.
            path_map: As in `create_strip`.
            joint_namespace: As in `create_strip`.
        """
        apply = tool_pb2.ApplyPose(
            pose=self._reference(pose, "animation"),
            channels=_encode.selector(animation, channels, layer, strip, slot),
            frame=frame,
            weight=weight,
            source_range=_encode.span(source_range),
            pose_slot=pose_slot,
            paths=[
                strip_pb2.PathMapping(source_path=source, path=path)
                for source, path in (path_map or {}).items()
            ],
            joint_namespace=joint_namespace,
        )
        self._add(apply_pose=apply)
