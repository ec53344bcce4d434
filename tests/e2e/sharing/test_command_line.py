"""The commands for history, locks, presence and tokens."""

import json
import re

import pytest

import pegbar
from harness import PATIENCE, read_line
from sharing.slide import X, create_slide, set_x, x_at

HOSTILE = "\x1b[2J\x9b31m\nforged\u202e"


@pytest.fixture
def ana(server):
    with pegbar.Client(server.address, "ana", timeout=PATIENCE) as client:
        create_slide(client)
        yield client


@pytest.fixture
def run(quick_cli, ana, monkeypatch):
    """Runs a command line as ben. Returns what it prints, parsed if JSON."""
    monkeypatch.setenv("PEGBAR_USER", "ben")

    def run_line(line):
        printed = quick_cli(line).out
        return json.loads(printed) if "--json" in line.split() else printed

    return run_line


def rows(printed):
    """The cells of a table, without its headings and times."""
    lines = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "", printed).splitlines()[1:]
    return [re.split(r"  +", line) for line in lines]


def test_log(run, ana):
    set_x(ana, 10, 1, "Dip")
    ana.undo()
    run("new animation other")
    assert rows(run("log")) == [
        ["4", "ben", "+other", 'Create the animation "other"'],
        ["3", "ana", "slide", "(undo of 2) Dip"],
        ["2", "ana", "slide", "Dip"],
        ["1", "ana", "+slide", "Create slide"],
    ]
    for options, revisions, more in [
        ("slide --limit 2", [3, 2], True),
        ("--author ben --limit 1", [4], False),
        ("--revision 2 --limit 0", [2, 1], False),
    ]:
        value = run(f"log {options} --json")
        assert ([entry["revision"] for entry in value["entries"]], value["more"]) == (
            revisions,
            more,
        )
    assert "no such commits" in run("log --author nobody")


def test_blame(run):
    run(f"key set slide {X} --frame 10 --value 1")
    assert [row[3:6] for row in rows(run("blame slide --range 0:50"))] == [
        ["0", "1", "ana"],
        ["10", "2", "ben"],
    ]
    value = run("blame slide location --frame 10 --json")
    assert value["channels"][0]["keys"] == [{"frame": 10, "revision": 2, "author": "ben"}]
    assert [entry["revision"] for entry in value["entries"]] == [2]


def test_blame_folds_many_keys_of_one_commit(run, ana):
    set_x(ana, [1, 2, 3, 4], [0, 0, 0, 0])
    assert [row[3:5] for row in rows(run("blame slide"))] == [
        ["0", "1"],
        ["1:4 (4 keys)", "2"],
        ["100", "1"],
    ]


def test_watch_prints_a_line_for_each_commit_across_a_restart(server, cli, ana):
    with cli.spawn("watch", "slide", "--after", 0, "--limit", 2, "--json", "--changes") as process:
        try:
            assert json.loads(read_line(process))["message"] == "Create slide"
            server.kill()
            server.start()
            create_slide(ana, "other")
            set_x(ana, 10, 7)
            commit = json.loads(read_line(process))
            assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")
        finally:
            process.kill()
    (patch,) = commit["changes"][0]["key_patches"]
    assert commit["revision"] == 3
    assert (10, [7]) in [(key["frame"], key["value"]) for key in patch["keys"]]


def test_revert(run, cli, ana):
    set_x(ana, 10, 1)
    create_slide(ana, "other")
    run("rm slide")
    assert "--all" in cli.fails("restore-revision", 1)
    assert (run("restore-revision 2 slide --json")["count"], x_at(ana, 10)) == (1, 1)
    assert "Restored 2 data-blocks" in run("restore-revision 1 --all")
    assert ([block.name for block in ana.list_data_blocks()], x_at(ana, 10)) == (["slide"], 10)


def test_a_base_and_a_skip(run, cli, ana):
    key = f"key set slide {X} --value 1 --frame"
    run(f"{key} 10 --base 1")
    set_x(ana, 10, 2)
    for line in (f"{key} 10", "key rm slide --all", "rm main/slide", "restore-revision 1 slide"):
        assert "ana" in cli.fails(*line.split(), "--base", 2), line
    assert "--base" in cli.fails("key", "ls", "slide", "--base", 2)
    assert re.search('"ana" changed .*`pegbar undo --skip`', cli.fails("undo", user="ben"))
    assert run("undo --skip").startswith("Left standing: ")
    assert x_at(ana, 10) == 2


def test_locks_and_who(run, cli, ana):
    assert run("who") == "Nobody is present, and nothing is locked.\n"
    lock = run("lock slide --layer Base --note Polishing --minutes 5 --json")
    with pytest.raises(pegbar.LockedError, match="Polishing"):
        set_x(ana, 1, 1)
    with ana.presence("slide", program="Test", playhead=8, selection=list("abcde")):
        present, _, _, locked = rows(run("who slide"))
        value = run("who --json")
    assert present == ["ana", "slide", "Test", "8", "-", "a, b, c and 2 more"]
    assert locked == ["ben", lock["description"], lock["id"], "Polishing"]
    assert rows(run("layer ls slide"))[-1] == locked
    assert (value["locks"], value["presences"][0]["draft"]) == ([lock], False)

    assert 'layer "Base"' in cli.fails("unlock", "slide", user="ben")
    assert "ben" in cli.fails("unlock", "slide", "--layer", "Base")
    assert run("unlock slide --layer Base --json") == lock
    assert "not locked" in cli.fails("unlock", "slide")
    assert '"ana"' in run(f"unlock {ana.acquire_lock('slide', slot='Slot').id} --force")
    assert ana.get_team().locks == ()


def test_tokens(run, cli, monkeypatch):
    assert "without tokens" in run("whoami")
    first = cli("token", "create", "root", "--role", "admin")
    secret = first.stdout.strip()
    assert "every call" in first.stderr
    assert secret not in first.stderr
    assert "token" in cli.fails("ls")

    monkeypatch.setenv("PEGBAR_TOKEN", secret)
    new = run("token create cleo --role reader --role editor:a:b --days 2 --note Desk --json")
    grants = [{"role": "reader", "library": ""}, {"role": "editor", "library": "a:b"}]
    assert new["grants"] == grants
    listed = rows(run("token ls"))[1]
    assert listed == [new["id"], "cleo", "reader, editor:a:b", "valid until", "Desk"]
    for slip in (("token", "revoke", secret), ("ls", "--token", secret), ("show", secret)):
        assert secret not in cli.fails(*slip)

    monkeypatch.setenv("PEGBAR_TOKEN", new["secret"])
    caller = {"user": "cleo", "grants": grants, "token": new["id"]}
    assert run("whoami --json") == {**caller, "server_version": pegbar.__version__}
    monkeypatch.setenv("PEGBAR_TOKEN", secret)
    assert new["id"] in cli.fails("token", "revoke", "cleo")
    run(f"token revoke {new['id']}")
    assert [bool(t["revoke_time"]) for t in run("token ls --json")["tokens"]] == [False, True]


def test_prune(run, cli, ana):
    set_x(ana, 10, 1)
    set_x(ana, 10, 2)
    assert run("prune --keep-days 1 --json")["record_count"] == 0
    assert run("prune --from-revision 3 --dry-run").startswith("Would free")
    assert x_at(ana.at(2), 10) == 1
    assert run("prune --from-revision 3").startswith("Freed")
    assert run("log --json")["oldest_revision"] == 3
    assert "pruned" in cli.fails("restore-revision", 2, "slide")


def test_a_failure_is_one_sentence(cli, ana):
    for line, cause in [
        ("log --limit -1", "count"),
        ("watch --after 9", "9"),
        ("watch --changes", "--json"),
        ("watch slide --all-libraries", "either"),
        ("lock slide --minutes 0", "above 0"),
        ("token create ana --role owner", "editor"),
        ("token create ana --role admin:", "ROLE:LIBRARY"),
        ("token create ana --role admin --days nan", "days"),
        ("prune", "--keep-days"),
    ]:
        assert cause in cli.fails(*line.split()), line


def test_what_others_wrote_stays_text(server, run, ana, monkeypatch):
    name = "a\u202eb"
    with pegbar.Client(server.address, name) as other:
        set_x(other, 10, 1, HOSTILE)
        other.acquire_lock("slide", note=name)
        with other.presence("slide", program=name, selection=HOSTILE):
            printed = [
                run(line) for line in ("log", "blame slide", "watch --after 1 --limit 1", "who")
            ]
        new = other.create_token(name, pegbar.Grant("admin"), note=HOSTILE)
    monkeypatch.setenv("PEGBAR_TOKEN", new.secret)
    for text in (*printed, run("token ls")):
        assert r"\x1b[2J\x9b31m\nforged\u202e" in text
        assert text.replace("\n", "").isprintable()


def test_users_that_are_versions_have_no_when(run):
    run("new animation shot --like slide")
    run("link slide --into shot")
    run("publish shot")
    whens = {row[2].split(",")[0]: row[3] for row in rows(run("users slide"))[2:]}
    assert whens == {"strip source": "head", "version 1": "-"}
