"""Runs a native reader in a child process, since a damaged file can crash it or hang it."""

from __future__ import annotations

import gc
import importlib
import importlib.util
import multiprocessing.spawn
import os
import pickle
import re
import subprocess
import sys
from typing import Any, NamedTuple

from pegbar.errors import InvalidFileError, InvalidValueError


class _Reader(NamedTuple):
    ours: str
    module: str
    package: str


_READERS = {
    "FBX": _Reader("pegbar.convert._fbx", "ufbx", "ufbx"),
    "USD": _Reader("pegbar.convert._usd", "pxr", "usd-core"),
}
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from pegbar.convert._isolated import serve; serve()"
)
_SECONDS, _MEBIBYTES = "PEGBAR_CONVERT_SECONDS", "PEGBAR_CONVERT_MIB"
_DEFAULT_SECONDS = 1800
# The longest that Python can wait for a child.
_MOST_SECONDS = 2_000_000
# As Python, C++ and ufbx say it.
_OUT_OF_MEMORY = re.compile("MemoryError|bad_alloc|[Oo]ut of memory")


def require(kind: str, module: str, package: str) -> None:
    """Refuses a format unless the module can be imported."""
    if importlib.util.find_spec(module) is None:
        raise InvalidFileError(f"{kind} needs {package}; install it with `pip install {package}`")


def call(kind: str, function: str, *arguments: object) -> Any:
    """What a function of the format's module returns. A crash becomes an InvalidFileError."""
    reader = _READERS[kind]
    require(kind, reader.module, reader.package)
    require(kind, "numpy", "numpy")
    seconds = min(_setting(_SECONDS) or _DEFAULT_SECONDS, _MOST_SECONDS)
    mebibytes = _memory_limit()
    try:
        child = _run(pickle.dumps((mebibytes, reader.ours, function, arguments)), seconds)
    except subprocess.TimeoutExpired:
        raise InvalidFileError(
            f"{reader.package} has not finished after {seconds} s; if the file is sound, "
            f"raise {_SECONDS}"
        ) from None
    if child.returncode != 0:
        said = child.stderr.decode(errors="replace").strip()
        if mebibytes and _OUT_OF_MEMORY.search(said):
            raise InvalidFileError(
                f"{reader.package} needs over {mebibytes} MiB of memory; if the file is sound, "
                f"raise {_MEBIBYTES}"
            )
        if child.returncode == 1 and said:
            raise InvalidFileError(f"the {kind} reader failed: {said.splitlines()[-1]}")
        raise InvalidFileError(
            f"{reader.package} crashed with status {child.returncode}; the file is probably damaged"
        )
    refusal, result = pickle.loads(child.stdout)
    if refusal:
        raise InvalidFileError(refusal)
    return result


def _run(request: bytes, seconds: int) -> subprocess.CompletedProcess[bytes]:
    # Within a DCC, `sys.executable` may be the DCC itself, and this is how Python is told better.
    python = os.fsdecode(multiprocessing.spawn.get_executable())
    return subprocess.run(
        [python, *(["-I"] if sys.flags.isolated else []), "-c", _START, *sys.path],
        input=request,
        capture_output=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        # This allows posix_spawn. A fork would run grpcio's handlers, which can abort the child.
        close_fds=os.name != "posix",
        timeout=seconds,
        check=False,
    )


def _setting(variable: str) -> int | None:
    text = os.environ.get(variable, "").strip()
    if text and not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise InvalidValueError(
            f'{variable} must be a whole number from 1 to 999999999, not "{text}"'
        )
    return int(text) if text else None


def _memory_limit() -> int | None:
    """In MiB, by default half of the computer's. Only Linux holds a process to one."""
    if sys.platform != "linux":
        return None
    return _setting(_MEBIBYTES) or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 21


def _limit_memory(mebibytes: int) -> None:
    """Files that are mapped for reading do not count. A lower limit stays."""
    import resource  # noqa: PLC0415 - Windows has none

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > mebibytes << 20:
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20, hard))


def serve() -> None:
    """The child's side of `call`. It does not return."""
    # Whatever the reader prints goes to stderr.
    reply = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Nothing is collected, now or at the exit: see `_fbx_scene.kept`.
    gc.disable()
    mebibytes, module, function, arguments = pickle.load(sys.stdin.buffer)
    if mebibytes:
        _limit_memory(mebibytes)
    status = 0
    try:
        pickle.dump(("", getattr(importlib.import_module(module), function)(*arguments)), reply)
    except InvalidFileError as error:
        pickle.dump((str(error), None), reply)
    except Exception as error:  # noqa: BLE001 - the parent reports it
        print(type(error).__name__, *str(error).split(), file=sys.stderr, flush=True)
        status = 1
    reply.flush()
    os._exit(status)
