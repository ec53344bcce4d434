"""Reads FBX, USD and Alembic files into the message that a server imports in their place.

FBX needs the extra `pegbar[fbx]`, and USD `pegbar[usd]`. Importing this package needs neither.
"""

from __future__ import annotations

import os
from dataclasses import dataclass

from pegbar import _files
from pegbar.convert import _isolated
from pegbar.convert._formats import format_of
from pegbar.errors import InvalidFileError
from pegbar.v1 import converted_file_pb2

__all__ = ["Converted", "format_of", "read", "write_usd"]


@dataclass(frozen=True)
class Converted:
    """What was read from a file.

    Attributes:
        message: What is uploaded in the file's place.
        digest: The SHA-256, in hexadecimal, of the file's bytes and then of those of the other
            layers that a USD stage is composed of.
    """

    message: converted_file_pb2.ConvertedFile
    digest: str


def read(path: _files.FilePath) -> Converted:
    """Reads a file of a format that `format_of` knows.

    Raises:
        InvalidFileError: The file is damaged or of another format, or its reader is not installed.
        OSError: The file cannot be opened.
    """
    name = os.fspath(path)
    kind = format_of(name)
    layers: list[str] = []
    try:
        if kind == "Alembic":
            _isolated.require(kind, "numpy", "numpy")
            from pegbar.convert import _alembic  # noqa: PLC0415 - it needs NumPy

            with open(name, "rb") as file:  # noqa: PTH123
                message = _alembic.read(file)
        elif kind is None:
            raise InvalidFileError("it is not an FBX, USD or Alembic file")
        else:
            data, layers = _isolated.call(kind, "read", name)
            message = converted_file_pb2.ConvertedFile.FromString(data)
    except InvalidFileError as error:
        raise InvalidFileError(f'cannot import "{name}": {error}') from None
    return Converted(message, _files.digest([name, *layers]))


def write_usd(text: bytes, path: _files.FilePath) -> None:
    """Saves a usda layer as `path`, a .usdc or .usdz file. The same text gives the same bytes.

    Raises:
        InvalidFileError: The name or the text is not USD's, or `usd-core` is not installed.
    """
    name = os.fspath(path)
    try:
        if not name.lower().endswith((".usdc", ".usdz")):
            raise InvalidFileError("its name must end in .usdc or .usdz")
        data = _isolated.call("USD", "pack", text, name.lower().endswith(".usdz"))
    except InvalidFileError as error:
        raise InvalidFileError(f'cannot write "{name}": {error}') from None
    with _files.replacing(name) as file:
        file.write(data)
