"""Servers that are started in other ways than the harness's, and what is asked of them."""

import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

from harness import PATIENCE, PEGBARD, Server, pegbard, read_line

ANY_PORT = "127.0.0.1:0"
BVH = """HIERARCHY
ROOT hips
{
  OFFSET 0 0 0
  CHANNELS 3 Xposition Yposition Zposition
  JOINT hand
  {
    OFFSET 0 2 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 1 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.04
0 0 0 0 0 0
3 0 0 10 0 0
6 0 0 20 0 0
"""


@contextmanager
def serving(data, *flags, http=ANY_PORT):
    server = Server(data, *flags)
    server.http_address = http
    server.start()
    try:
        yield server
    finally:
        server.stop()


def ready(process):
    """The addresses for gRPC and HTTP, once a server has started."""
    line = read_line(process)
    found = re.fullmatch(r"ready grpc=(\S+) http=(\S+)\n", line)
    assert found, f"pegbard did not start: {line!r}"
    return found.groups()


@contextmanager
def configured(*flags, **variables):
    """Runs `pegbard serve` with nothing else. Gives its addresses."""
    command = [PEGBARD, "serve", *flags]
    with subprocess.Popen(command, env={**os.environ, **variables}, stdout=subprocess.PIPE) as it:
        try:
            yield ready(it)
            it.terminate()
            assert it.wait(PATIENCE) == 0
        finally:
            it.kill()


def refusal(*arguments, **variables):
    """The one line of a command that must fail."""
    said = pegbard(*arguments, check=False, **variables)
    assert re.fullmatch(r"pegbard: .+\n", said), said
    return said


def get(address, path, token=None):
    """The status and text of a page of this machine's."""
    url = f"http://127.0.0.1:{address.rpartition(':')[2]}{path}"
    request = urllib.request.Request(
        url, headers={"Authorization": f"Bearer {token}"} if token else {}
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(request, timeout=PATIENCE) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def eventually(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def events(log, message):
    """The lines of a log in JSON that have this message. All of its lines must parse."""
    return [line for line in map(json.loads, log.splitlines()) if line["message"] == message]


def run(*command, **options):
    """What a command that must succeed prints."""
    result = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def hand_of(pegbar):
    """Its position at frame 1. `pegbar` runs the command, and returns what it prints."""
    pose = json.loads(pegbar("eval", "walk", "--frames", "1", "--json"))
    return [round(row[3], 4) for row in pose["matrices"][0][pose["targets"].index("hand")][:3]]


def do_the_main_job(pegbar, file):
    """`file` holds BVH, and is called walk.bvh. This leaves the hand at (3, 7, 0)."""
    pegbar("import", file)
    assert hand_of(pegbar) == [3, 2, 0]
    pegbar("layer", "add", "walk", "Lift", "--mix", "add")
    path = 'pose.bones["hips"].location'
    pegbar("key", "set", "walk", path, "--layer", "Lift", "--frame", "1", "--value", "0,5,0")
    assert hand_of(pegbar) == [3, 7, 0]
    shown = pegbar("ghosts", "walk", "--frame", "1", "--before", "1", "--after", "1", "--json")
    assert [ghost["matrices"][0][0][3] for ghost in json.loads(shown)["ghosts"]] == [0, 6]
