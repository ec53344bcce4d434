"""Generates the API's message modules while a wheel is built."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

import grpc_tools
from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MessageModules(BuildHookInterface):  # type: ignore[type-arg]
    """Adds `pegbar.v1` to the wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Runs protoc on the copy of the API in a source distribution, or else the checkout's."""
        root = Path(self.root)
        protos = root / "proto" if (root / "proto").is_dir() else root.parents[1] / "proto"
        self._scratch = tempfile.TemporaryDirectory()
        # An editable install imports from the source tree.
        out = root / "src" if version == "editable" else Path(self._scratch.name)
        arguments = ["protoc", f"-I{protos}", f"-I{Path(grpc_tools.__file__).parent / '_proto'}"]
        arguments += [f"--python_out={out}", f"--pyi_out={out}"]
        if protoc.main([*arguments, *map(str, sorted(protos.glob("pegbar/v1/*.proto")))]):
            raise RuntimeError(f"protoc could not compile the API in {protos}")
        package = out / "pegbar" / "v1"
        (package / "__init__.py").touch()
        if version != "editable":
            build_data["force_include"][str(package)] = "pegbar/v1"
        # Generated code needs a runtime at least as new as its generator.
        generator = re.search(r"Python Version: (\S+)", (package / "time_pb2.py").read_text())
        if generator:
            build_data["dependencies"].append(f"protobuf>={generator[1]}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Removes what was generated for the wheel."""
        self._scratch.cleanup()
