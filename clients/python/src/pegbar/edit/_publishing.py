"""Edits that file and publish a data-block."""

from __future__ import annotations

from pegbar import _encode, _enums
from pegbar.edit._data_blocks import DataBlockEdits
from pegbar.records import Reference
from pegbar.selector import Names, names
from pegbar.v1 import data_block_pb2, library_edit_pb2, library_pb2


class PublishingEdits(DataBlockEdits):
    """The methods of `Edit` for info, previews and versions."""

    def update_info(
        self,
        data_block: str,
        *,
        catalogue: str | None = None,
        tags: Names | None = None,
        description: str | None = None,
        author: str | None = None,
        kind: str | None = None,
        preview_frame: float | tuple[()] | None = None,
    ) -> None:
        """Changes the fields that `Info` describes. "" and () take them away."""
        info = data_block_pb2.Info(
            catalogue=catalogue,
            tags=names(tags or ()),
            description=description,
            author=author,
            kind=_enums.MOTION_KIND.number(kind),
            preview_frame=None if isinstance(preview_frame, tuple) else preview_frame,
        )
        fields = {
            "info.catalogue": catalogue,
            "info.tags": tags,
            "info.description": description,
            "info.author": author,
            "info.kind": kind,
            "info.preview_frame": preview_frame,
        }
        self._update(data_block, data_block_pb2.DataBlock(info=info), fields)

    def tag(self, data_block: str, add: Names = (), *, remove: Names = ()) -> None:
        """Adds and removes tags, and leaves the others."""
        tag = library_edit_pb2.TagDataBlock(
            data_block=data_block, add=names(add), remove=names(remove)
        )
        self._add(tag_data_block=tag)

    def set_preview(self, data_block: str, image: bytes | None) -> None:
        """Sets the preview image, as PNG, JPEG, GIF or WebP of up to 2 MiB, or with None none."""
        self._add(set_preview=library_edit_pb2.SetPreview(data_block=data_block, image=image))

    def publish(
        self, data_block: str, name: str = "", *, note: str = "", status: str | None = None
    ) -> None:
        """Freezes a data-block, and all beneath it, as its next version, which may have a name.

        `status` is "work_in_progress" by default, "approved" or "retired". The edit's result has
        the number, as `version`.
        """
        publish = library_edit_pb2.Publish(
            data_block=data_block, name=name, note=note, status=_enums.VERSION_STATUS.number(status)
        )
        self._add(publish=publish)

    def update_version(
        self,
        data_block: str,
        version: int | str | None = None,
        *,
        status: str | None = None,
        note: str | None = None,
    ) -> None:
        """Changes the version with this number or name, or the newest."""
        wanted = self._reference(Reference(data_block, version=version))
        update = library_edit_pb2.UpdateVersion(
            data_block=data_block,
            version=wanted.version if wanted else 0,
            values=library_pb2.Version(status=_enums.VERSION_STATUS.number(status), note=note),
            update_mask=_encode.mask({"status": status, "note": note}),
        )
        self._add(update_version=update)
