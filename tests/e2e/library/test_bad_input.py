"""Bad input gets an error that names the cause, and changes nothing."""

import math

import pytest

import pegbar
from harness import PATIENCE
from library.studio import commit, create_shot, found
from pegbar import Reference
from pegbar.grpc_transport import GrpcTransport

INVALID, LIMIT, MISSING = pegbar.InvalidValueError, pegbar.LimitExceededError, pegbar.NotFoundError


def test_bad_edits(client, heroes):
    commit(heroes, "publish", "walk", "first")
    create_shot(heroes, "walk")
    commit(heroes, "create_object", "hero")
    commit(heroes, "create_override", "hero", "double")
    revision = client.revision()
    for error, cause, method, arguments, settings in [
        (INVALID, "/", "create_library", ["a/b"], {}),
        (INVALID, "name", "create_library", [""], {}),
        (pegbar.AlreadyExistsError, "heroes", "create_library", ["heroes"], {}),
        (INVALID, "main", "delete_library", ["main"], {}),
        (INVALID, "main", "detach_library", ["main"], {}),
        (MISSING, "props", "attach_library", ["props"], {}),
        (MISSING, "props", "move_data_blocks", ["walk", "props"], {}),
        (MISSING, "props", "relocate_links", ["props", "main"], {}),
        (pegbar.AlreadyExistsError, "first", "publish", ["walk", "first"], {}),
        (INVALID, "status", "publish", ["walk"], {"status": "unpublished"}),
        (LIMIT, "note", "publish", ["walk"], {"note": "x" * 4097}),
        (MISSING, "7", "update_version", ["walk", 7], {"note": ""}),
        (MISSING, 'no version "last".*1 "first"', "update_version", ["walk", "last"], {"note": ""}),
        (MISSING, "version", "link", [Reference("walk", version=2), "shot"], {}),
        (MISSING, "approved", "link", [Reference("walk", latest="approved"), "shot"], {}),
        (MISSING, "version", "link", [Reference("run", latest="published"), "shot"], {}),
        (INVALID, "itself|cycle", "link", ["shot", "walk"], {}),
        (INVALID, "figure", "link", ["figure", "walk"], {}),
        (INVALID, "itself|cycle", "update_data_block", ["hero"], {"overrides": "double"}),
        (INVALID, "(?i)skeleton", "create_override", ["figure"], {}),
        (MISSING, "run", "unlink", ["run"], {}),
        (MISSING, "walk", "restore_data_blocks", ["walk"], {}),
        (pegbar.AlreadyExistsError, "run", "duplicate", ["walk", "run"], {}),
        (LIMIT, "tags", "tag", ["walk", map(str, range(65))], {}),
        (LIMIT, "catalogue", "update_info", ["walk"], {"catalogue": "a/" * 33}),
        (INVALID, "frame", "update_info", ["walk"], {"preview_frame": math.nan}),
        ((INVALID, pegbar.InvalidFileError), "PNG", "set_preview", ["walk", b"<svg/>"], {}),
        (INVALID, "weight", "apply_pose", ["walk", "run", 0], {"weight": 2}),
        (INVALID, "either", "delete_data_block", ["walk"], {"remap_to": "run", "unlink": True}),
        (INVALID, "either", "unlink", ["walk"], {"user": "shot", "all_libraries": True}),
        (INVALID, "publish=True", "extract_clip", ["walk", "part"], {"status": "approved"}),
    ]:
        with pytest.raises(error, match=cause):
            commit(heroes, method, *arguments, **settings)
    assert client.revision() == revision


def test_bad_reads(client, heroes):
    for error, cause, read in [
        (INVALID, "one of", lambda: Reference("walk", 1, version=1)),
        (MISSING, "props", lambda: list(client.in_library("props").list_data_blocks())),
        (MISSING, "props", lambda: commit(client.in_library("props"), "create_material", "skin")),
        (MISSING, "version", lambda: client.within(Reference("walk", version=1)).revision()),
        (MISSING, "no versions", lambda: client.get_version("walk")),
        (MISSING, "nobody", lambda: client.search(compatible_with="nobody")),
        (LIMIT, "1,?024", lambda: client.search("x" * 1025)),
        (LIMIT, "32", lambda: client.search(" ".join(map(str, range(33))))),
        (INVALID, "token", lambda: client.search(page_token="nonsense")),
        (INVALID, "seconds", lambda: client.search(min_seconds=math.nan)),
        (INVALID, "head|revision", lambda: client.at(1).search()),
    ]:
        with pytest.raises(error, match=cause):
            read()


class Cutting(GrpcTransport):
    """Loses the second half of each piece that is uploaded."""

    def call(self, method, request, metadata, timeout):
        if method.descriptor.name == "UploadPiece":
            request.data = request.data[: len(request.data) // 2]
        return super().call(method, request, metadata, timeout)


def test_an_upload_that_is_cut_off_lists_no_clip_and_its_retry_one(server, client, tmp_path):
    file = tmp_path / "take.bvh"
    joint = "ROOT root { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition }"
    rows = "".join(f"{row % 7} {row:04} 0\n" for row in range(1000))
    file.write_text(f"HIERARCHY\n{joint}\nMOTION\nFrames: 1000\nFrame Time: 0.04\n{rows}")
    transport = Cutting(server.address, timeout=PATIENCE, use_proxy=False)
    cut = pegbar.Client(author="tester", transport=transport)
    with cut, pytest.raises(pegbar.UploadIncompleteError):
        cut.import_files(file, request_id="save")
    assert (client.revision(), found(client.search())) == (0, [])
    for _ in range(2):
        client.import_files(file, request_id="save")
    assert found(client.search(types="animation")) == ["take"]
    assert [channel.key_count for channel in client.list_channels("take")] == [1000] * 3
