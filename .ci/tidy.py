"""Runs clang-tidy on the named files, except where the same input has passed before.

A pass is remembered under a hash of the tool, its configuration, the flags and every file that the
compiler reads, with the checkout's own path left out so that all checkouts share the cache.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pegbar" / "clang-tidy"
# The compiler's warnings are GCC's to give; -w keeps Clang's own out of the way.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w", "-p", str(BUILD / "tidy")]
WORKERS = 2


@dataclass
class Unit:
    """One source file as the build compiles it."""

    source: Path
    command: str
    # Itself and all that it includes. Empty if it does not preprocess.
    inputs: list[Path]


def commands_for_clang() -> list[dict[str, str]]:
    """The build's commands without what only GCC knows. Also writes them for clang-tidy."""
    text = (BUILD / "compile_commands.json").read_text().replace(" -fpch-deps ", " ")
    (BUILD / "tidy").mkdir(exist_ok=True)
    (BUILD / "tidy" / "compile_commands.json").write_text(text)
    entries: list[dict[str, str]] = json.loads(text)
    return entries


def find_units(wanted: set[Path]) -> list[Unit]:
    """The wanted sources, or all of the project's if any of them may be needed for a header."""
    only_sources = all(path.suffix == ".cc" for path in wanted)
    entries = [
        entry
        for entry in commands_for_clang()
        if Path(entry["file"]) in wanted
        or not (only_sources or BUILD in Path(entry["file"]).parents)
    ]
    inputs = scan(entries)
    return [Unit(Path(e["file"]), e["command"], inputs.get(e["file"], [])) for e in entries]


def scan(entries: list[dict[str, str]]) -> dict[str, list[Path]]:
    """What each source reads now. Ninja's record would be as old as the last build."""
    if not entries:
        return {}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(entries, database)
        database.flush()
        flags = [f"-compilation-database={database.name}", "-format=experimental-full"]
        scanner = ["clang-scan-deps-22", *flags, "-j", str(WORKERS)]
        # A source that does not preprocess is only left out of the answer.
        output = subprocess.run(scanner, stdout=subprocess.PIPE, check=False).stdout
    return {
        command["input-file"]: sorted({real_path(name) for name in command["file-deps"]})
        for unit in json.loads(output)["translation-units"]
        for command in unit["commands"]
    }


def choose(units: list[Unit], wanted: set[Path]) -> list[Unit]:
    """The wanted sources, and for each wanted header a source that includes it."""
    chosen = [unit for unit in units if unit.source in wanted]
    for header in sorted(wanted):
        users = [unit for unit in units if header in unit.inputs]
        if users and not any(header in unit.inputs for unit in chosen):
            chosen.append(max(users, key=lambda unit: unit.source.stem == header.stem))
    return chosen


@functools.cache
def real_path(name: str) -> Path:
    """One spelling for a path that the compiler names."""
    return (BUILD / name).resolve()


@functools.cache
def digest(path: Path) -> str:
    """The hash of a file's contents."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    """The version alone, without the lines that describe this computer."""
    banner = subprocess.check_output([TIDY[0], "--version"], text=True)
    return next(line for line in banner.splitlines() if "version" in line)


def cache_entry(unit: Unit) -> Path:
    """The file that exists if this very input has passed."""
    configs = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = unit.inputs + [path for path in configs if ROOT in path.parents and path.exists()]
    flags = [flag for flag in shlex.split(unit.command) if flag != "-Werror"]
    contents = [f"{path} {digest(path)}" for path in files]
    portable = [part.replace(str(ROOT), ".") for part in [tool_version(), *TIDY, *flags]]
    portable += sorted(part.replace(str(ROOT), ".") for part in contents)
    return CACHE / hashlib.sha256("\n".join(portable).encode()).hexdigest()


def check(unit: Unit, entry: Path) -> bool:
    """Prints the findings, or records a pass."""
    run = subprocess.run([*TIDY, str(unit.source)], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    elif unit.inputs:
        entry.touch()
    return run.returncode == 0


def main(names: list[str]) -> int:
    """Files that the build neither compiles nor includes are passed over."""
    wanted = {Path(name).resolve() for name in names}
    units = choose(find_units(wanted), wanted)
    CACHE.mkdir(parents=True, exist_ok=True)
    todo = [(unit, entry) for unit in units if not (entry := cache_entry(unit)).exists()]
    print(f"{len(todo)} to check, {len(units) - len(todo)} unchanged since they passed", flush=True)
    with ThreadPoolExecutor(WORKERS) as pool:
        passes = list(pool.map(lambda job: check(*job), todo))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
