#!/usr/bin/env python3
"""Builds the zip that Blender installs, with the client and protobuf in it as wheels.

It needs only Python and pip. Nothing in the zip is compiled, so it serves every platform.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "clients/blender/pegbar_extension"
MANIFEST = "blender_manifest.toml"
# That of the oldest Blender that the manifest admits.
PYTHON = "3.11"


def gather_wheels(folder: Path) -> list[Path]:
    """Blender has NumPy, and without grpcio the client speaks gRPC-Web."""
    pure = "--platform", "any", "--python-version", PYTHON, "--only-binary", ":all:"
    pins = "--constraint", str(ROOT / "deploy/requirements.txt")
    for arguments in (
        ["wheel", "--wheel-dir", str(folder), str(ROOT / "clients/python")],
        ["download", "--dest", str(folder), *pure, *pins, "protobuf"],
    ):
        quietly = "--no-deps", "--quiet", "--disable-pip-version-check"
        subprocess.run([sys.executable, "-m", "pip", *arguments, *quietly], check=True)
    return sorted(folder.glob("*.whl"))


def write_zip(folder: Path, wheels: list[Path]) -> Path:
    """Returns its path. A failure leaves any older one as it was."""
    (version,) = (each.name.split("-")[1] for each in wheels if each.name.startswith("pegbar-"))
    files = {f"wheels/{each.name}": each for each in wheels}
    manifest = (SOURCE / MANIFEST).read_text(encoding="utf-8")
    manifest = manifest.replace('\nversion = "0.0.0"', f'\nversion = "{version}"')
    manifest = manifest.replace("wheels = []", f"wheels = {json.dumps([f'./{n}' for n in files])}")
    files |= {each.relative_to(SOURCE).as_posix(): each for each in sorted(SOURCE.rglob("*.py"))}
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"pegbar-blender-{version}.partial"
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, manifest)
        for name, path in files.items():
            archive.write(path, name)
    return partial.replace(partial.with_suffix(".zip"))


def main() -> None:
    """Prints the zip's path."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=ROOT / "build",
        help="where it goes (default: build)",
    )
    folder = parser.parse_args().folder
    try:
        with tempfile.TemporaryDirectory() as scratch:
            print(write_zip(folder, gather_wheels(Path(scratch))))
    except subprocess.CalledProcessError:
        sys.exit("package.py: pip could not make the wheels; its reason is above")
    except OSError as error:
        sys.exit(f"package.py: {error}")


if __name__ == "__main__":
    main()
