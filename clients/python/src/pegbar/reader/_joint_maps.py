"""How skeletons fit each other."""

from __future__ import annotations

from collections.abc import Mapping

from pegbar import _decode, _encode, _methods, _tool_messages, _versions
from pegbar.reader._state import State
from pegbar.records import Reference
from pegbar.tools import JointMap
from pegbar.v1 import reference_pb2, tool_service_pb2


class JointMapReads(State):
    """The method of `Reader` that pairs joints."""

    def map_joints(
        self,
        source: str | Reference,
        target: str | Reference | None = None,
        *,
        pairs: Mapping[str, str | None] | None = None,
        only_pairs: bool = False,
    ) -> JointMap:
        """Pairs the joints of two skeletons, as `Edit.retarget` would.

        Each is a Skeleton, or an Object or Animation that has one. Without a `target`, the source
        pairs with itself, which shows its body parts.
        """
        request = tool_service_pb2.MapJointsRequest(
            source=self._with_skeleton(source),
            target=self._with_skeleton(target),
            pairs=_tool_messages.joint_pairs(pairs),
            only_pairs=only_pairs,
            read=self._read,
        )
        return _decode.joint_map(self._session.call(_methods.MAP_JOINTS, request).joint_map)

    def _with_skeleton(self, value: str | Reference | None) -> reference_pb2.Reference | None:
        if isinstance(value, Reference):
            value = _versions.numbered(self._session, self._read, value, None)
        return _encode.reference(value)
