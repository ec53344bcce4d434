"""One Blender for all the tests, with the extension built and installed as its users do it."""

import pytest

from clients.blender_process import Blender, blender_python, build_extension

INSTALL = """
bpy.ops.extensions.package_install_files(filepath=path, repo="user_default", enable_on_install=True)
"""


@pytest.fixture(scope="session")
def blender_zip(tmp_path_factory):
    return build_extension(tmp_path_factory.mktemp("extension"))


@pytest.fixture(scope="session")
def blender_process(blender_zip, tmp_path_factory):
    with Blender(blender_python(), tmp_path_factory.mktemp("blender")) as running:
        running(INSTALL, path=blender_zip)
        yield running


@pytest.fixture
def blender(blender_process, server):
    """Connected, with an empty scene. A fault in a timer or a thread fails the test."""
    before = len(blender_process.log.read_text())
    blender_process("start_afresh(address)", address=f"http://{server.http_address}")
    yield blender_process
    blender_process("ops.disconnect()")
    assert "Traceback" not in blender_process.log.read_text()[before:]


@pytest.fixture
def pushed(blender):
    """The clip "Swing", from the armature "Hero"."""
    assert blender("make_rig(); do('push')") == ['Pushed "Swing"']


@pytest.fixture
def following(blender, pushed):
    blender("link().follow = True; ops.wait()")
