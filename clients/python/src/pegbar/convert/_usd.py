"""Opens and saves USD files through OpenUSD. It runs in a child process."""

from __future__ import annotations

import io
import re
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Ar, Sdf, Tf, Usd, UsdUtils

from pegbar.convert import _formats, _usd_stage
from pegbar.convert._report import Report
from pegbar.errors import InvalidFileError

_PACKED_LAYER = "animation.usdc"
# The data of a usdz entry starts at a multiple of this, after its header and its name.
_ALIGNMENT = 64
_ZIP_HEADER = 30
_PADDING_FIELD = 0x1986


def read(path: str) -> tuple[bytes, list[str]]:
    """A ConvertedFile, and the files of the other layers that it was composed of."""
    report = Report()
    file = Path(path).absolute()
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        try:
            layer = _root_layer(file, Path(folder))
            stage = Usd.Stage.Open(layer, Usd.Stage.LoadAll)
            for error in stage.GetCompositionErrors():
                report.note("What could not be composed is left out", _tidy(str(error)))
            # Such as of a missing value clip, which is looked for only when it is sampled.
            listener = UsdUtils.CoalescingDiagnosticDelegate()
            message = _usd_stage.convert(stage, report)
            late = Report()
            for warning in listener.TakeUncoalescedDiagnostics():
                if "deprecated" not in warning.commentary:
                    late.note("OpenUSD warned", _tidy(warning.commentary))
            message.warnings.extend(late.sentences())
        except Tf.ErrorException as error:
            raise InvalidFileError(_cause(error)) from None
        return message.SerializeToString(), _other_files(stage)


def composed_layers(paths: list[str]) -> dict[str, list[str]]:
    """The files of the other layers of each stage. One that cannot be opened is left out."""
    found = {}
    for path in paths:
        with tempfile.TemporaryDirectory() as folder, suppress(Exception):
            layer = _root_layer(Path(path).absolute(), Path(folder))
            stage = Usd.Stage.Open(layer, Usd.Stage.LoadAll)
            found[path] = _other_files(stage, _clip_files(stage))
    return found


def _clip_files(stage: Any) -> Iterator[str]:
    """A stage opens its value clips only when they are sampled."""
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        clips = Usd.ClipsAPI(prim)
        for name in prim.GetMetadata("clips") or ():
            for asset in (*clips.ComputeClipAssetPaths(name), clips.GetClipManifestAssetPath(name)):
                yield asset.resolvedPath


def _other_files(stage: Any, more: Iterable[str] = ()) -> list[str]:
    """Layers within a package count as the package."""
    used = [*more, *(each.realPath for each in stage.GetUsedLayers() if not each.dirty)]
    others = set(map(_outermost, used)) - {_outermost(stage.GetRootLayer().realPath)}
    return sorted(each for each in others if Path(each).is_file())


def pack(text: bytes, zipped: bool) -> bytes:
    """The contents of a usdc or usdz file with the layer that `text` is."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(folder, _PACKED_LAYER)
        try:
            if not layer.ImportFromString(text.decode()) or not layer.Export(str(crate)):
                raise InvalidFileError("OpenUSD refused the text")
        except Tf.ErrorException as error:
            raise InvalidFileError(_cause(error)) from None
        return _zipped(crate.read_bytes()) if zipped else crate.read_bytes()


def _zipped(crate: bytes) -> bytes:
    """OpenUSD's own writer would stamp the entry with the time of day."""
    entry = zipfile.ZipInfo(_PACKED_LAYER)
    entry.create_system = 0
    padding = -(_ZIP_HEADER + len(_PACKED_LAYER) + 4) % _ALIGNMENT
    entry.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(entry, crate)
    return packed.getvalue()


def _root_layer(file: Path, folder: Path) -> Any:
    """OpenUSD goes by a file's suffix and takes no byte order mark, so some need a copy."""
    with file.open("rb") as opened:
        start = opened.read(8)
    if start.startswith(_formats.ZIP):
        _check_package(file)
        if file.suffix != ".usdz":
            file = shutil.copyfile(file, folder / f"{file.stem}.usdz")
        return _open(file)
    suffixes = (".usd", ".usdc" if start == _formats.CRATE else ".usda")
    if file.suffix in suffixes and not _formats.has_byte_order_mark(start):
        return _open(file)
    copy = folder / f"{file.stem}.usd"
    if _formats.has_byte_order_mark(start):
        copy.write_bytes(_formats.decode(file.read_bytes()).encode())
    else:
        shutil.copyfile(file, copy)
    # It stands beside the file, though only in memory, for the sake of relative paths.
    layer = Sdf.Layer.New(Sdf.FileFormat.FindById("usda"), f"{file}.usda")
    layer.TransferContent(_open(copy))
    return layer


def _check_package(file: Path) -> None:
    """OpenUSD reads no checksum, and so would take a damaged layer as it is."""
    try:
        with zipfile.ZipFile(file) as archive:
            layer = archive.infolist()[0]
            if layer.compress_type != zipfile.ZIP_STORED:
                raise InvalidFileError("it is compressed, which a usdz file must not be")
            with archive.open(layer) as contents:
                while contents.read(1 << 20):
                    pass
    except (zipfile.BadZipFile, EOFError) as error:
        raise InvalidFileError(f"its ZIP archive is cut short or damaged: {error}") from None


def _open(file: Path) -> Any:
    layer = Sdf.Layer.FindOrOpen(str(file))
    if not layer:
        raise InvalidFileError("OpenUSD cannot open it, and gives no reason")
    return layer


def _outermost(path: str) -> str:
    return str(Ar.SplitPackageRelativePathOuter(path)[0])


def _cause(error: Any) -> str:
    return _tidy(error.args[0].commentary)


def _tidy(text: str) -> str:
    """One line, without addresses in memory."""
    return re.sub(r"anon:(0x)?[0-9A-Fa-f]+:", "", " ".join(text.split())).rstrip(".")[:400]
