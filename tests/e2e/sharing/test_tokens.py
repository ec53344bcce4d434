"""Who is let in, and to do what."""

import time

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from harness import PATIENCE, pegbard
from sharing.api import ONE_BEFORE, Api, animation, batch, key, library, query, reason_of, refused

# Besides the methods without side effects.
FOR_READERS = {"StreamGhosts", "StreamPlayback", "SetPresence", "ClearPresence"}
STANDARD = {"grpc.health.v1.Health", "grpc.reflection.v1alpha.ServerReflection"}


def served_methods(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = descriptor_pool.DescriptorPool(database)
    for name in set(database.get_services()) - STANDARD:
        yield from pool.FindServiceByName(name).methods


def outcome(caller, method):
    """Of an empty request."""
    path = f"/{method.containing_service.full_name}/{method.name}"
    call = caller.channel.stream_stream(path)(iter([b""]), PATIENCE, caller.metadata)
    try:
        next(call, None)
    except grpc.RpcError as error:
        return reason_of(error)
    call.cancel()
    return "OK"


def weakest_role(method):
    if method.containing_service.name == "AdminService":
        return "admin"
    reads = method.GetOptions().idempotency_level == descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS
    return "reader" if reads or method.name in FOR_READERS else "editor"


def test_no_method_is_open_to_a_missing_token_or_too_weak_a_role(server, admin):
    revoked = admin.token_for("gone", "admin")
    admin("RevokeToken", f"token: '{revoked.id}'")
    wrong = admin.token[:-1] + ("1" if admin.token.endswith("0") else "0")
    strangers = [revoked, *(Api(server.address, "root", t) for t in (None, "x", "pgb_", wrong))]
    holders = {
        "reader": admin.token_for("reader", "reader"),
        "editor": admin.token_for("editor", "editor", "admin:main"),
        "admin": admin,
    }
    methods = list(served_methods(admin.channel))
    assert len(methods) >= 54
    for method in methods:
        for stranger in strangers:
            assert outcome(stranger, method) == "UNAUTHENTICATED", method.name
        enough = False
        for role, holder in holders.items():
            enough |= role == weakest_role(method)
            denied = outcome(holder, method) in ("PERMISSION_DENIED", "UNAUTHENTICATED")
            assert denied != enough, (method.name, role)
    assert admin.head() == 1


def test_roles_count_in_each_library_that_a_change_reaches(admin):
    admin.commit(library("props"), *animation("cup"), rest="library: 'props'")
    admin.commit(
        "create_link { source { data_block: 'shot' } into: 'cup' }", rest="library: 'props'"
    )
    ana = admin.token_for("ana", "editor:main", "reader:props")
    head = ana.commit(key("hand", 0, 1))
    assert ana("ListHistory").entries[0].author == "ana"
    for edit, where, role in [
        (key("hand", 0, 1, "cup", "Base"), "props", "editor"),
        ("move_data_blocks { data_blocks: 'shot' library: 'props' }", "main", "editor"),
        ("move_data_blocks { data_blocks: 'cup' }", "main", "editor"),
        ("delete_data_block { data_block: 'shot' unlink: true }", "main", "editor"),
        ("purge_orphans { all_libraries: true }", "main", "editor"),
        ("restore_revision { revision: 1 }", "props", "editor"),
        (
            "update_library { library: 'main' update_mask { paths: 'description' } }",
            "main",
            "admin",
        ),
    ]:
        with refused("PERMISSION_DENIED", f"needs the {role} role"):
            ana.commit(edit, rest=f"library: '{where}'")
    with refused("PERMISSION_DENIED", "editor", '"props"'):
        ana("AcquireLock", "data_block: 'cup'")
    draft = f"read {{ library: 'props' draft {{ {key('jaw', 0, 2, 'cup', 'Base')} }} }}"
    assert (ana.value("jaw", animation="cup", rest=draft), ana.head()) == (2, head)
    admin.commit("move_data_blocks { data_blocks: 'shot' library: 'props' }")
    with refused("PERMISSION_DENIED", "editor"):
        ana("Undo")


def test_revoking_ends_open_streams_at_once(admin):
    admin.commit(key("hand", [0, 9], [0, 1]))
    ana = admin.token_for("ana", "reader")
    pose = f"{{ {query('hand')} }}"
    streams = [
        ana("Watch", "progress_seconds: 3600"),
        ana("StreamGhosts", f"query {{ pose {pose} {ONE_BEFORE} }}"),
        ana("StreamPlayback", f"query {pose} cue {{ animation: 'shot' }} poses_per_second: 10"),
        ana("StreamPoses", f"query {pose} times {{ range {{ start: 0 end: 9e7 step: 1 }} }}"),
    ]
    for stream in streams:
        next(stream)
    admin("RevokeToken", f"token: '{ana.id}'")
    for stream in streams:
        with refused("UNAUTHENTICATED", "revoked"):
            list(stream)


def test_the_first_token_closes_the_server_and_revoking_the_last_keeps_it_closed(
    server, ana, serve
):
    stream = ana.watch()
    root = ana.token_for("root", "admin")
    with refused("UNAUTHENTICATED", "PEGBAR_TOKEN"):
        list(stream)
    root("RevokeToken", f"token: '{root.id}'")
    server.stop()
    server.start()
    for token in (None, root.token):
        with refused("UNAUTHENTICATED"):
            Api(server.address, token=token).head()
    server.stop()
    assert Api(serve(server.data.name, "--ignore-tokens").address).head() == 1


def test_a_token_expires(admin):
    expiry = int(time.time()) + 2
    brief = admin.token_for("temp", "reader", rest=f"expire_time {{ seconds: {expiry} }}")
    with refused("UNAUTHENTICATED", "expired"):
        list(brief("Watch", "progress_seconds: 0.05"))


@pytest.mark.parametrize("served", [True, False])
def test_the_operator_manages_tokens_and_no_secret_is_stored(server, ana, served):
    if not served:
        server.stop()
    data = ["--data", server.data]
    roles = ["--role", "reader", "--role", "editor:main"]
    secret = pegbard("token", "create", *data, *roles, "Zoë", "--days", 9, "--note", "a\nb").strip()
    (line,) = pegbard("token", "ls", *data).splitlines()
    assert '"Zoë"  reader editor:"main"  expires' in line
    if not served:
        server.start()
    zoe = Api(server.address, token=secret)
    assert zoe("GetCaller").user == "Zoë"
    for file in [server.log, *server.data.glob("library.db*")]:
        assert secret[-64:].encode() not in file.read_bytes()
    assert (server.data / "operator").stat().st_mode & 0o777 == 0o700
    assert secret not in pegbard("token", "revoke", *data, secret, check=False)
    assert "revoked" in pegbard("token", "revoke", *data, line.split()[0])
    with refused("UNAUTHENTICATED", "revoked"):
        zoe("Commit", batch(key("hand", 0, 1)))
    assert "reader, editor or admin" in pegbard(
        "token", "create", *data, "--role", "boss", "x", check=False
    )


def test_off_loopback_the_server_starts_only_with_tokens(tmp_path, serve):
    data = tmp_path / ("deep" * 30)
    serve(data.name).stop()
    exposed = ["serve", "--data", data, "--listen", "0.0.0.0:0"]
    assert "pegbard token create" in pegbard(*exposed, check=False)
    secret = pegbard("token", "create", "--data", data, "--role", "admin", "root").strip()
    assert "loopback" in pegbard(*exposed, "--ignore-tokens", check=False)
    server = serve(data.name)
    server.stop()
    server.address = "0.0.0.0:0"
    server.start()
    assert Api(server.address.replace("0.0.0.0", "127.0.0.1"), token=secret).head() == 0
    assert "in the clear" in server.log.read_text()


def test_bad_tokens_and_tls_files_are_refused(ana, tmp_path):
    for token, words in [
        ("grants { role: ROLE_READER }", "user's name"),
        ("user: 'a'", "no role"),
        ("user: 'a' grants {}", "reader, editor or admin"),
        ("user: 'a' grants { role: ROLE_READER } grants { role: ROLE_ADMIN }", "two roles"),
        ("user: 'a' grants { role: ROLE_READER library: 'a/b' }", "slash"),
        ("user: 'a' grants { role: ROLE_READER } expire_time { seconds: 5 }", "future"),
    ]:
        with refused("INVALID_VALUE", words):
            ana("CreateToken", f"token {{ {token} }}")
    assert ana.head() == 1
    junk = tmp_path / "junk.pem"
    junk.write_text("junk")
    for flags, words in [
        (["--tls-cert", junk], "both"),
        (["--tls-cert", tmp_path / "absent", "--tls-key", junk], "No such file"),
        (["--tls-cert", junk, "--tls-key", junk], "no certificate"),
    ]:
        assert words in pegbard("serve", "--data", tmp_path / "new", *flags, check=False)
