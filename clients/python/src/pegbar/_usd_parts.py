"""Finds the USD files that are only parts of others: sublayers, references, payloads and clips."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from pegbar._folder_walk import USD_SUFFIXES
from pegbar.convert import _isolated
from pegbar.errors import InvalidFileError

# One child process opens so many.
_BATCH_FILES = 50


class UsdParts:
    """How the USD files among some paths compose each other."""

    def __init__(self, paths: Sequence[Path]) -> None:
        stages = [path for path in paths if path.suffix.lower() in USD_SUFFIXES]
        self._real = {path: os.path.realpath(path) for path in stages}
        self._layers = _composed_layers([path for path in stages if os.path.isfile(path)])  # noqa: PTH113
        composed = {each for layers in self._layers.values() for each in layers}
        self._wholes: dict[str, Path] = {}
        # Last come those that others compose, of which any still unclaimed only compose each other.
        for stage in sorted(stages, key=lambda path: self._real[path] in composed):
            if self._real[stage] not in self._wholes:
                for layer in (self._real[stage], *self._layers.get(stage, ())):
                    self._wholes.setdefault(layer, stage)

    def whole_of(self, path: Path) -> Path | None:
        """A file that composes this one, and is itself no part."""
        if path not in self._real:
            return None
        whole = self._wholes[self._real[path]]
        return None if self._real[whole] == self._real[path] else whole

    def stands_alone(self, path: Path) -> bool:
        """Whether it is known to compose no other layer."""
        return self._layers.get(path) == set()


def _composed_layers(paths: list[Path]) -> dict[Path, set[str]]:
    """Leaves out a file that cannot be read, which its own import then reports."""
    found: dict[Path, set[str]] = {}
    batches = [paths[at : at + _BATCH_FILES] for at in range(0, len(paths), _BATCH_FILES)]
    while batches and find_spec("pxr"):
        batch = batches.pop()
        try:
            layers = _isolated.call("USD", "composed_layers", list(map(os.fspath, batch)))
        except InvalidFileError:
            # One of them has crashed OpenUSD.
            batches += [[path] for path in batch if len(batch) > 1]
            continue
        for name, others in layers.items():
            found[Path(name)] = set(map(os.path.realpath, others)) - {os.path.realpath(name)}
    return found
