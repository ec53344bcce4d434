"""The installed C++ client, from a CMake project of its own."""

import os
import shutil
import sys

from deploy.running import BVH, run
from harness import ROOT

HOST = """
import ctypes as c, sys
plugin, take, at = c.CDLL(sys.argv[1]), c.c_void_p(), (c.c_float * 3)()
plugin.OpenTake.restype = plugin.Nudge.restype = plugin.Locate.restype = c.c_char_p
print(plugin.OpenTake(sys.argv[2].encode(), c.byref(take)))
print(plugin.Locate(take, b"hand", c.c_double(1), at), *(round(each, 4) for each in at))
print(plugin.Nudge(take, b"hips", c.c_double(1), (c.c_float * 3)(0, 5, 0)))
print(plugin.Locate(take, b"hand", c.c_double(1), at), *(round(each, 4) for each in at))
print(plugin.Locate(take, b"tail", c.c_double(1), at))
plugin.CloseTake(take)
"""


def test_a_plugin_finds_the_installed_client_and_does_the_main_job(server, tmp_path):
    run("cmake", "--install", ROOT / "build", "--component", "cpp", "--prefix", tmp_path / "made")
    prefix = (tmp_path / "made").rename(tmp_path / "moved")
    assert not [file for file in prefix.rglob("*.cmake") if str(ROOT) in file.read_text()]
    source = shutil.copytree(ROOT / "clients/cpp/examples/plugin", tmp_path / "plugin")
    build = tmp_path / "build"
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)

    (tmp_path / "walk.bvh").write_text(BVH)
    host = sys.executable, "-c", HOST, build / "libtake_plugin.so", tmp_path / "walk.bvh"
    *lines, refusal = run(*host, env={**os.environ, "PEGBAR_SERVER": server.address}).splitlines()
    assert lines == ["None", "None 3.0 2.0 0.0", "None", "None 3.0 7.0 0.0"]
    assert "tail" in refusal
