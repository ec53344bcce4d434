# These stubs let mypy check the extension's own code without Blender. They leave Blender's API
# untyped, as it differs between versions. The tests run against the real one.
from typing import Any

from . import types as types

def __getattr__(name: str) -> Any: ...
