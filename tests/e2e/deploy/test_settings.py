"""Settings from flags, the environment and a file."""

import re
import subprocess

import pytest

import pegbar
from deploy.running import ANY_PORT, configured, refusal
from harness import PATIENCE, PEGBARD, ROOT, pegbard
from sharing.slide import create_slide

NO_FILE = ("--config", "/dev/null")
URL = "postgresql://ana:hunter2@database.invalid/pegbar"


def settings(*flags, **variables):
    """Each one's value and source."""
    lines = pegbard("settings", *flags, **variables).splitlines()
    found = [re.fullmatch(r"(\S+) +(.*?) +\((.*)\)", line).groups() for line in lines]
    return {name: (value, source) for name, value, source in found}


def test_the_manual_has_each_setting_with_its_variable_and_default(tmp_path):
    manual = (ROOT / "docs/server.md").read_text()
    rows = re.findall(r"^\| `([a-z-]+)` \| `(PEGBARD_\w+)` \| (?:`(.*?)`)?", manual, re.MULTILINE)
    defaults = {name: value for name, (value, _) in settings("--data", tmp_path).items()}
    assert {name: default for name, _, default in rows} == {**defaults, "data": ""}
    flags = re.findall(r"^  --([a-z-]+)", pegbard("serve", "--help"), re.MULTILINE)
    assert flags == [name for name, _, _ in rows]
    samples = {"config": "/dev/null", "store": URL, "http": ANY_PORT}
    variables = {variable: default or samples.get(name, "x") for name, variable, default in rows}
    assert [source for _, source in settings(**variables).values()] == list(variables)


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    file = tmp_path / "a.conf"
    lines = ["# Sizes", "", "memory = 1", " max-calls=2 ", "max-streams = 3", 'data = "a #b=c"']
    file.write_text("\ufeff" + "\r\n".join([*lines, "ignore-tokens = true"]))
    variables = {"PEGBARD_MEMORY": "4", "PEGBARD_MAX_CALLS": "5", "PEGBARD_MAX_STREAMS": ""}
    shown = settings("--memory", 6, "--ignore-tokens=false", PEGBARD_CONFIG=str(file), **variables)
    assert shown["memory"] == ("6", "--memory")
    assert shown["ignore-tokens"] == ("false", "--ignore-tokens")
    assert shown["max-calls"] == ("5", "PEGBARD_MAX_CALLS")
    assert shown["max-streams"][0] == "3"
    assert "line 5" in shown["max-streams"][1]
    assert shown["data"][0] == str(tmp_path / "a #b=c")
    assert shown["user-memory"] == ("1024", "default")


def test_only_a_files_relative_paths_start_at_its_folder(tmp_path):
    (tmp_path / "a.conf").write_text("tls-cert = tls/chain.pem\ntls-key = /key\nhttp-names = a\n")
    shown = settings("--config", tmp_path / "a.conf", "--data", "here")
    values = [shown[name][0] for name in ("tls-cert", "tls-key", "http-names", "data")]
    assert values == [str(tmp_path / "tls/chain.pem"), "/key", "a", "here"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("srve", 2),
        ("check --dta a", 2),
        ("backup --data a", 2),
        ("serve --data a --memory lots", 2),
        ("serve --config /dev/null", 2),
        ("check --config /dev/null", 2),
        ("check --data absent", 1),
    ],
)
def test_wrong_usage_has_its_own_exit_code(tmp_path, words, code):
    result = subprocess.run(
        [PEGBARD, *words.split()], cwd=tmp_path, capture_output=True, timeout=PATIENCE, check=False
    )
    assert result.returncode == code, result.stderr


def test_a_server_and_its_commands_need_no_flags(tmp_path):
    file = tmp_path / "a.conf"
    file.write_text(f"data = {tmp_path / 'library'}\nmax-streams = 1\n")
    variables = {"PEGBARD_CONFIG": str(file), "PEGBARD_LISTEN": ANY_PORT}
    with configured(**variables) as (address, _), pegbar.Client(address, retry_for=0) as client:
        create_slide(client)
        with client.watch(), pytest.raises(pegbar.PegbarError, match="1 streams"):
            client.stream_ghosts("slide", 1).next(PATIENCE)
        assert pegbard("health", **variables) == "ok\n"
        assert pegbard("check", **variables) == "ok: 1 data-block at revision 1\n"


def test_a_commands_folder_outranks_an_inherited_database(server):
    assert pegbard("check", "--data", server.data, PEGBARD_STORE=URL).startswith("ok")
    assert server.data.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "--data DIR or --store URL"),
        (["--data", ""], "--data is empty"),
        (["--memry", "5"], '"--memry" is not a flag'),
        (["--memory"], "--memory"),
        (["--memory", "lots"], '--memory is "lots"; it must be a whole number'),
        (["--max-calls", "0"], "from 1 to"),
        (["--listen", "7340"], "HOST:PORT"),
        (["--log-level", "a\nb"], "info, warning or error"),
        (["--store", "folder"], "postgresql://"),
        (["--data", URL], "--store"),
        (["--stor", URL], '"--stor"'),
        ([f"--stor={URL}"], '"--stor"'),
        ([URL], "not a flag or argument"),
    ],
)
def test_a_bad_flag_gives_one_line(flags, words):
    said = refusal("serve", *NO_FILE, *flags)
    assert words in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("PEGBARD_MEMRY", "5", "is no setting"),
        ("PEGBARD_IGNORE_TOKENS", "perhaps", "true or false"),
        ("PEGBARD_LOG_FORMAT", "xml", "text or json"),
        ("PEGBARD_HTTP", "example:80", "numeric address"),
        ("PEGBARD_CONFIG", "/absent.conf", "No such file"),
        ("PEGBARD_CONFIG", "/", "directory"),
    ],
)
def test_a_bad_variable_is_named(tmp_path, variable, value, words):
    said = refusal("settings", "--data", tmp_path, **{variable: value})
    assert variable in said
    assert words in said


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("memry = 5", "is no setting"),
        ("max-calls = -1", "whole number"),
        ("memory = 6", "again"),
        ("data = /srv/pegbar  # The big disk", "its own line"),
        ("config = other", "a file cannot"),
        (f"store: {URL}?sslmode=require", "NAME = VALUE"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, words):
    (tmp_path / "a.conf").write_text(f"memory = 5\n{line}\n")
    said = refusal("settings", "--config", tmp_path / "a.conf")
    assert "line 2 of" in said
    assert words in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name a command, one of serve, "),
        (["srve"], 'there is no command "srve"; there are serve, '),
        (["token", "list"], 'there is no command "list"; there are create, ls, revoke'),
        (["--data", "a", "check"], "the command comes first"),
        ([URL], "there is no command"),
    ],
)
def test_a_missing_command_is_answered_with_those_there_are(arguments, words):
    said = refusal(*arguments)
    assert words in said
    assert "hunter2" not in said


def test_a_password_is_not_shown():
    value, _ = settings("--store", URL)["store"]
    assert "database.invalid" in value
    assert "hunter2" not in value


def test_the_variables_of_a_kubernetes_service_are_no_error():
    links = {
        "PEGBARD_SERVICE_HOST": "127.0.0.1",
        "PEGBARD_PORT": "tcp://127.0.0.1:7340",
        "PEGBARD_PORT_7340_TCP_PORT": "7340",
    }
    assert settings(*NO_FILE, **links) == settings(*NO_FILE)


def test_each_line_of_the_shipped_file_is_a_setting(tmp_path):
    shipped = (ROOT / "deploy/pegbard.conf").read_text()
    (tmp_path / "a.conf").write_text(re.sub(r"^#(?=\w)", "", shipped, flags=re.MULTILINE))
    assert settings("--config", tmp_path / "a.conf")["listen"][0] == "0.0.0.0:7340"
