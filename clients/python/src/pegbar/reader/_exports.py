"""Motion files and models on their way out, and which files are in already."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Union

from pegbar import (
    _download,
    _encode,
    _enums,
    _files,
    _library_messages,
    _methods,
    _origins,
    _units,
    convert,
)
from pegbar._encode import Rate
from pegbar._files import FilePath
from pegbar._units import Unit
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.files import ExportClip, ExportedClip, ExportResult, WorstError
from pegbar.library import DataBlockName
from pegbar.reader._state import State
from pegbar.records import DataBlock
from pegbar.selector import Names, names
from pegbar.v1 import export_pb2, file_service_pb2

# What the server is asked for, by extension. A .usd file may be text.
FORMATS = {"glb": "glb", "gltf": "gltf", "bvh": "bvh"} | dict.fromkeys(
    ("usd", "usda", "usdc", "usdz"), "usda"
)
_PACKED_USD = ("usdc", "usdz")
_DIGESTS_IN_A_CALL = 1000

Clips = Union[str, ExportClip, Iterable[Union[str, ExportClip]]]


class ExportReads(State):
    """The methods of `Reader` for motion files."""

    def export(
        self,
        clips: Clips,
        file: FilePath | BinaryIO,
        *,
        format: str | None = None,
        slot: str = "",
        joints: Names = (),
        subtrees: Names = (),
        rate: Rate | None = None,
        filter: bool = False,
        loop: bool = False,
        start_frame: float | None = None,
        unit: Unit | None = None,
        up_axis: str | None = None,
        source_unit: Unit | None = None,
        source_up_axis: str | None = None,
        with_model: bool = False,
        overwrite: bool = False,
    ) -> ExportResult:
        """Writes Animations to a file, baked only where its format cannot hold their curves.

        Args:
            clips: An address or an `ExportClip`, or for glTF several with the same targets.
            file: It appears whole or not at all, in place of any that is there. One that cannot be
                written raises `OSError`.
            format: "glb", "gltf", "bvh", "usd", "usda", "usdc" or "usdz". The default is the
                file's extension. The last two need OpenUSD, and a path with that extension.
            slot: The id or label of the only slot to write.
            joints: The only targets to write. One that is left out is folded into those beneath.
            subtrees: Likewise, each with all that hang from it.
            rate: Samples everything at this rate.
            filter: Where `rate` is below the Animation's, first smooths away what would strobe.
            loop: Closes a cycle: ends with the first pose, one frame after the last.
            start_frame: Where each clip begins. The default is 0, but in USD its first frame.
            unit: Converts to this: a name such as "cm", or a length in meters.
            up_axis: Turns "y" or "z" up.
            source_unit: What the Animation is in, if its Skeleton does not say.
            source_up_axis: Likewise.
            with_model: For glTF, writes the clips into their Skeleton's model.
            overwrite: Even replaces the file that one of the clips was imported from, which
                otherwise raises `AlreadyExistsError`.
        """
        format = _format(file, format)
        options = export_pb2.ExportOptions(
            slot=slot,
            joints=names(joints),
            subtrees=names(subtrees),
            rate=None if rate is None else _encode.rate(rate),
            filter=filter,
            loop=loop,
            start_frame=start_frame,
            meters_per_unit=_units.meters(unit),
            up_axis=_enums.UP_AXIS.number(up_axis),
            source_meters_per_unit=_units.meters(source_unit),
            source_up_axis=_enums.UP_AXIS.number(source_up_axis),
            with_model=with_model,
        )
        request = file_service_pb2.ExportFileRequest(
            format=_enums.FILE_FORMAT.number(FORMATS[format]),
            clips=map(_clip, [clips] if isinstance(clips, (str, ExportClip)) else clips),
            options=options,
            read=self._read,
        )
        if isinstance(file, (str, os.PathLike)) and not overwrite:
            animations = self._with_origins(clip.animation for clip in request.clips)
            _origins.refuse_replacing(file, animations, "overwrite=True")
        with _output(file, format) as output:
            first = _download.download(self._session, _methods.EXPORT_FILE, request, output)[0]
        report = first.report
        size = Path(file).stat().st_size if isinstance(file, (str, os.PathLike)) else report.size
        exported = tuple(map(_exported_clip, report.clips))
        return ExportResult(first.revision, size, exported, tuple(report.warnings))

    def get_model(self, skeleton: str) -> bytes:
        """The GLB that a Skeleton came in, without animations. Raises `NotFoundError` if none."""
        request = file_service_pb2.GetModelRequest(skeleton=skeleton, read=self._read)
        output = io.BytesIO()
        _download.download(self._session, _methods.GET_MODEL, request, output)
        return output.getvalue()

    def find_imports(self, digests: Names) -> dict[str, DataBlockName]:
        """For each `Origin.digest` that the working library has, a data-block that it became."""
        wanted, found = names(digests), {}
        for start in range(0, len(wanted), _DIGESTS_IN_A_CALL):
            request = file_service_pb2.FindImportsRequest(
                digests=wanted[start : start + _DIGESTS_IN_A_CALL], read=self._read
            )
            reply = self._session.call(_methods.FIND_IMPORTS, request)
            for digest, block in reply.data_blocks.items():
                found[digest] = _library_messages.name(block)
        return found

    def _with_origins(self, animations: Iterable[str]) -> Iterator[DataBlock]:
        """Each as it is read here, and at the head too, since a version has no origin."""
        head = State(self._session, self._layouts, self._session.head())
        for address in dict.fromkeys(animations):
            block = self._get(address, "animation")
            yield block
            if self._read is not None and self._read.HasField("within"):
                with suppress(NotFoundError):
                    yield head._get(block.id, "animation")


def _format(file: FilePath | BinaryIO, format: str | None) -> str:
    suffix = Path(file).suffix.lower()[1:] if isinstance(file, (str, os.PathLike)) else ""
    chosen = suffix if format is None else format.lower()
    if chosen not in FORMATS:
        asked = "the file's name gives no format" if format is None else f'there is no "{format}"'
        raise InvalidValueError(f"{asked} to export; use one of {', '.join(FORMATS)}")
    if chosen in _PACKED_USD and suffix != chosen:
        raise InvalidValueError(f"OpenUSD writes {chosen} only to a path that ends in .{chosen}")
    return chosen


@contextmanager
def _output(file: FilePath | BinaryIO, format: str) -> Iterator[BinaryIO]:
    """What a download may start again in. `file` gets its contents unless the block raises."""
    if isinstance(file, (str, os.PathLike)) and format not in _PACKED_USD:
        with _files.replacing(file) as output:
            yield output
        return
    buffer = io.BytesIO()
    yield buffer
    if isinstance(file, (str, os.PathLike)):
        convert.write_usd(buffer.getvalue(), Path(file))
    else:
        file.write(buffer.getvalue())


def _clip(value: str | ExportClip) -> export_pb2.ExportClip:
    clip = ExportClip(value) if isinstance(value, str) else value
    if clip.range is not None and clip.named_range:
        raise InvalidValueError("give a clip either a range or a named range")
    return export_pb2.ExportClip(
        animation=clip.animation,
        name=clip.name,
        range=_encode.span(clip.range),
        named_range=clip.named_range or None,
    )


def _exported_clip(message: export_pb2.ExportedClip) -> ExportedClip:
    position, angle = (
        WorstError(each.size, each.target, each.frame)
        for each in (message.position_error, message.angle_error)
    )
    return ExportedClip(
        name=message.name,
        seconds=message.seconds,
        kept_count=message.kept_count,
        baked_count=message.baked_count,
        dropped_count=message.dropped_count,
        position_error=position,
        angle_error=angle,
    )
