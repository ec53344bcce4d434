"""Small inputs for kinds of fault that users of other animation software have met."""

import hashlib
import itertools

import numpy as np
import pytest

import pegbar
from pegbar import _methods
from pegbar.v1.file_service_pb2 import ImportFilesRequest, UploadPieceRequest
from scenes import MESSAGE_LIMIT, Spy, bvh, create_chain, names, write, x_at

HALF = 0.5**0.5


def stack(client, *layers):
    """Creates "slide" from (mix mode, influence, path, value), as layers "0", "1" and so on."""
    with client.edit() as edit:
        edit.create_animation("slide")
        edit.create_slot("slide")
        for position, (mix_mode, influence, path, value) in enumerate(layers):
            layer = edit.create_layer(
                "slide", str(position), mix_mode=mix_mode, influence=influence
            )
            edit.set_keys("slide", path, 0, value, layer=layer)


def about_z(degrees):
    return np.cos(np.radians(degrees) / 2), 0, 0, np.sin(np.radians(degrees) / 2)


def test_an_additive_rotation_is_multiplied_on_the_right(client):
    stack(
        client,
        ("replace", 1, "rotation_quaternion", about_z(90)),
        ("combine", 1, "rotation_quaternion", (HALF, HALF, 0, 0)),
    )
    rotation = client.evaluate("slide", 0, format="local_transforms").values[0, 0, 3:7]
    np.testing.assert_allclose(rotation * np.sign(rotation[0]), [0.5] * 4, atol=1e-6)
    y_axis = client.evaluate("slide", 0).values[0, 0, :, 1]
    np.testing.assert_allclose(y_axis, (0, 0, 1), atol=1e-6)


def test_additive_weights_are_not_normalised(client):
    x = "location[0]"
    stack(client, ("replace", 1, x, 10), ("combine", 1, x, 2), ("combine", 1, x, 4))
    assert x_at(client, 0) == 16


def test_a_layer_leaves_alone_the_channels_that_it_does_not_key(client):
    stack(
        client, ("replace", 1, "location[0]", 7), ("replace", 1, "rotation_quaternion", about_z(90))
    )
    matrix = client.evaluate("slide", 0).values[0, 0]
    np.testing.assert_allclose(matrix, [[0, -1, 0, 7], [1, 0, 0, 0], [0, 0, 1, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("path", "value"),
    [("rotation_quaternion", about_z), ("rotation_euler[2]", np.radians)],
    ids=["quaternion", "euler"],
)
def test_a_blend_takes_the_shortest_arc_and_not_the_way_through_rest(client, path, value):
    stack(client, ("replace", 1, path, value(170)), ("replace", 0.5, path, value(-170)))
    matrix = client.evaluate("slide", 0).values[0, 0, :, :3]
    np.testing.assert_allclose(matrix, np.diag([-1, -1, 1]), atol=1e-5)


def test_a_deleted_key_no_longer_affects_the_blend(client):
    stack(client, ("replace", 1, "location[0]", 0), ("replace", 0.5, "location[0]", 0))
    with client.edit() as edit:
        edit.set_keys("slide", "location[0]", 10, 8, layer="0")
    assert x_at(client, 10) == 4
    with client.edit() as edit:
        edit.delete_keys("slide", layer="0", range=10)
    assert x_at(client, 10) == 0


def test_a_result_does_not_depend_on_what_was_evaluated_before(client):
    stack(client, ("replace", 1, "location[0]", 8))
    for order in itertools.permutations([(1, 8), (0, 0), (0.5, 4)]):
        for influence, x in order:
            edit = client.edit()
            edit.update_layer("slide", "0", influence=influence)
            assert x_at(client.at(draft=edit), 0) == x
            edit.commit()
            assert x_at(client, 0) == x


def test_an_upload_that_is_cut_off_leaves_no_clip_and_a_retry_gives_one(client, spy, tmp_path):
    data = bvh(1000).encode()
    cut = data.index(b"\n500.000") + 1
    arrived = spy.call(_methods.UPLOAD_PIECE, UploadPieceRequest(data=data[:cut]), ()).piece
    lost = hashlib.sha256(data[cut:]).hexdigest()
    for pieces in ([arrived, lost], [arrived]):
        file = {"name": "take.bvh", "size": len(data), "pieces": pieces}
        request = ImportFilesRequest(sources=[{"file": file}], request_id="take")
        with pytest.raises(pegbar.UploadIncompleteError, match=r"take\.bvh"):
            spy.call(_methods.IMPORT_FILES, request, [("pegbar-author-bin", b"tester")])
        assert names(client) == []

    client.import_files(write(tmp_path / "take.bvh", data), request_id="take")
    assert names(client, "animation") == ["take"]
    assert {channel.key_count for channel in client.list_channels("take")} == {1000}


def test_a_crash_during_an_upload_leaves_no_clip(server, client, tmp_path):
    file = write(tmp_path / "take.bvh", bvh(60_000))
    crashing = pegbar.Client(transport=Spy(server, lambda _: server.kill()), retry_for=0)
    with crashing, pytest.raises(pegbar.UnreachableError):
        crashing.import_files(file)
    server.start()
    assert names(client) == []
    assert client.import_files(file).animations[0].key_range == (0, 59_999)


def test_a_long_bake_arrives_in_chunks_within_the_default_limit(client):
    create_chain(client, 80)
    runs = list(client.stream_poses("chain", pegbar.Range(1, 7200), format="local_transforms"))
    assert sum(run.values.nbytes for run in runs) == 23_040_000 > MESSAGE_LIMIT
    assert max(map(len, runs)) <= 1310
    x = np.concatenate([run["j0"][:, 0] for run in runs])
    np.testing.assert_allclose(x, np.arange(1, 7201), rtol=1e-6)
