"""The Blender extension's install, connection and saved files, in a real Blender."""

import signal
import socket
import zipfile

import numpy as np
import pytest

import pegbar
from clients.blender_checks import (
    FRAMES,
    UPRIGHT,
    add_tweak,
    assert_comes_to_show,
    assert_same,
    layer_names,
    positions,
    served,
)
from clients.blender_process import Blender, blender_python
from manual.pages import blocks
from pegbar.demo import create_demo

pytest_plugins = ["clients.blender_fixtures"]


# Installing


def test_the_zip_is_valid_and_brings_all_that_blender_lacks(blender_zip, blender_process):
    with zipfile.ZipFile(blender_zip) as opened:
        wheels = [name for name in opened.namelist() if name.startswith("wheels/")]
    assert [name.partition("-")[0] for name in wheels] == ["wheels/pegbar", "wheels/protobuf"]
    assert all(name.endswith("-py3-none-any.whl") for name in wheels)
    facts = blender_process(
        """
        import importlib.util, subprocess, bl_pkg
        tool = os.path.join(os.path.dirname(bl_pkg.__file__), "cli", "blender_ext.py")
        verdict = subprocess.run([sys.executable, tool, "validate", path]).returncode
        verdict, sys.modules["pegbar"].__file__, importlib.util.find_spec("grpc")
        """,
        path=blender_zip,
    )
    assert facts[0] == 0, blender_process.log.read_text()
    assert facts[1].startswith(str(blender_process.log.parent))
    assert facts[2] is None


def test_disabling_leaves_nothing_running_and_it_can_be_enabled_again(blender, server, following):
    timer_is_left = blender(
        """
        import threading
        timer = extension().tick
        bpy.ops.preferences.addon_disable(module=MODULE)
        for thread in threading.enumerate():
            if thread is not threading.main_thread():
                thread.join(PATIENCE)
        bpy.app.timers.is_registered(timer)
        """
    )
    assert not timer_is_left
    assert blender("threading.active_count()") == 1
    blender("bpy.ops.preferences.addon_enable(module=MODULE)")
    assert blender("link().name, link().follow") == ["Swing", True]


# Baking and saving


@pytest.mark.parametrize("state", ["following", "not following", "following offline"])
def test_a_baked_file_opens_without_the_server_or_the_extension(
    blender, server, client, pushed, tmp_path, state
):
    add_tweak(client)
    wanted = served(client)
    blender("link().follow = follow; ops.wait()", follow=state != "not following")
    if state == "following offline":
        blender("ops.disconnect()")
    assert blender("do('bake')")[0] == 'Baked as the Action "Swing (baked)"'
    assert blender("len(bpy.context.scene.pegbar_links), any(c.lock for c in curves())") == [
        0,
        False,
    ]
    blender("bpy.ops.wm.save_as_mainfile(filepath=path)", path=tmp_path / "shot.blend")
    server.stop()
    with Blender(blender_python(), tmp_path / "bare") as bare:
        bare("bpy.ops.wm.open_mainfile(filepath=path)", path=tmp_path / "shot.blend")
        assert not bare("MODULE in sys.modules")
        assert_same(bare("poses(frames)", frames=FRAMES), wanted)
        assert bare("bpy.data.actions.keys()") == ["Swing", "Swing (baked)"]


def test_a_saved_link_plays_offline_and_catches_up(blender, client, following, tmp_path):
    own = served(client)
    blender(
        "bpy.ops.wm.save_as_mainfile(filepath=path); ops.disconnect()", path=tmp_path / "a.blend"
    )
    add_tweak(client)
    blender("bpy.ops.wm.open_mainfile(filepath=path)")
    assert "as last seen" in blender("sidebar()")
    assert_same(blender("poses(frames)", frames=FRAMES), own)
    blender("ops.connect()")
    assert_comes_to_show(blender, served(client))
    blender("ops.unlink()")
    assert_same(blender("poses(frames)"), own)


def test_the_manuals_script_runs(blender, client):
    create_demo(client)
    (script,) = blocks("blender-addon.md", "python")
    blender(script)
    wanted = served(client, "walk")
    found = positions(blender("poses(frames)", frames=FRAMES), wanted)
    np.testing.assert_allclose(found, positions(wanted, wanted) @ UPRIGHT.T, rtol=0, atol=1e-4)


# The connection


def test_a_lost_connection_is_shown_and_recovers(blender, server, client, following):
    last = served(client)
    assert "Connected as ana" in blender("sidebar()")
    server.kill()
    blender("until(lambda: session().status == 'LOST')")
    assert "No connection" in blender("sidebar()")
    assert "Not connected" in blender.fails("ops.add_layer()")
    assert_same(blender("poses(frames)", frames=FRAMES), last)

    server.start()
    add_tweak(client)
    assert_comes_to_show(blender, served(client))
    assert "Connected as ana" in blender("sidebar()")
    blender("do('add_layer', name='After')")
    assert layer_names(client)[-1] == "After"


def test_a_server_that_falls_silent_counts_as_lost(blender, server, client, following):
    usual = blender("extension('connection')._SILENCE_SECONDS")
    blender("extension('connection')._SILENCE_SECONDS = 0.5")
    server.process.send_signal(signal.SIGSTOP)
    try:
        blender("until(lambda: session().status == 'LOST')")
    finally:
        blender("extension('connection')._SILENCE_SECONDS = usual", usual=usual)
        server.process.send_signal(signal.SIGCONT)
    add_tweak(client)
    assert_comes_to_show(blender, served(client))


def test_another_computer_needs_blenders_online_access(blender):
    names = ["localhost:7340", "http://127.0.0.2:1", "[::1]:1", "localhost.example:1", "10.0.0.1:1"]
    verdicts = blender("list(map(extension('connection').is_loopback, names))", names=names)
    assert verdicts == [True, True, True, False, False]
    # The test's own server stands in for one elsewhere.
    blender("extension('session').is_loopback = lambda address: False")
    try:
        assert "online access was turned off" in blender("sidebar()")
        assert "Allow Online Access" in blender.fails("ops.connect()")
        assert blender("session().status") == "OFF"
    finally:
        blender("extension('session').is_loopback = extension('connection').is_loopback")


def test_the_main_thread_never_waits_for_the_server(blender, server, client, following):
    blender(
        """
        import threading
        transport = sys.modules["pegbar._session"].Session
        callers, original = set(), transport.call
        def noting(*arguments, **options):
            callers.add(threading.current_thread().name)
            return original(*arguments, **options)
        transport.call = noting
        """
    )
    server.process.send_signal(signal.SIGSTOP)
    try:
        blender(
            """
            ops.search(text="Swing"), ops.add_layer(), ops.lock_ghost(frame=3)
            ops.key_pose(layer="Tweak", scope="ALL"), ops.pull(clip="Swing", target="NEW")
            layers()["Swing"].mute = True
            sidebar(), poses(range(30)), ghosts()
            """
        )
        assert "Saving…" in blender("sidebar()")
    finally:
        server.process.send_signal(signal.SIGCONT)
    callers = blender(
        "ops.wait(); do('push', name='Again'); do('bake'); transport.call = original; callers"
    )
    assert "pegbar commands" in callers
    assert "MainThread" not in callers
    assert layer_names(client)[-1] == "Tweak"


def test_a_token_is_asked_for_and_is_in_no_scene_file(blender, client, pushed, tmp_path):
    secret = client.create_token("cleo", pegbar.Grant("admin")).secret
    assert "token" in blender.fails("do('connect')")
    assert "Refused" in blender("sidebar()")
    blender("preferences().token = secret; do('connect')", secret=secret)
    assert "Connected as cleo" in blender("sidebar()")
    blender("bpy.ops.wm.save_as_mainfile(filepath=path, compress=False)", path=tmp_path / "a.blend")
    saved = (tmp_path / "a.blend").read_bytes()
    assert b"Swing" in saved
    assert secret.encode() not in saved


def test_a_bad_address_is_explained(blender):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in blender.fails("start_afresh(address)", address=f"http://{address}")
        assert "No connection" in blender("sidebar()")
        blender("ops.disconnect()")
    assert "127.0.0.1:port" in blender.fails("start_afresh('http://127.0.0.1:port')")
