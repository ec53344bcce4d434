"""The manual's grpcurl commands, as they are written."""

import base64
import json
import os
import re
import shutil
import struct

import pytest

from deploy.running import run
from harness import ROOT
from manual.pages import blocks
from pegbar.demo import create_demo


@pytest.fixture
def path():
    """A PATH with grpcurl, which Debian 12 lacks and conda-forge has."""
    prefix = ROOT / "build/grpcurl"
    folders = f"{prefix}/bin{os.pathsep}{os.environ['PATH']}"
    if not shutil.which("grpcurl", path=folders):
        if not shutil.which("micromamba"):
            pytest.skip("there is neither grpcurl nor micromamba")
        run("micromamba", "create", "--yes", "--prefix", prefix, "-c", "conda-forge", "grpcurl")
    return folders


def test_grpcurl_lists_edits_and_evaluates(server, client, path):
    create_demo(client)
    before = client.evaluate("run", 8, format="world_positions", targets="hips").values.ravel()
    (block,) = blocks("api.md", "sh")
    commands = re.split(r"\n(?=grpcurl)", block.replace("127.0.0.1:7340", server.address))
    services, *replies = (run("sh", "-c", command, env={"PATH": path}) for command in commands)
    listing, commit, pose = map(json.loads, replies)

    assert "pegbar.v1.EditService" in services.split()
    assert "run" in [block["name"] for block in listing["data_blocks"]]
    assert int(commit["revision"]) == client.revision()
    position = struct.unpack("<3f", base64.b64decode(pose["poses"]["values"]))
    assert ((position - before) ** 2).sum() == pytest.approx(0.5**2, rel=1e-4)
