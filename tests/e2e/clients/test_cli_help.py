"""The command's examples, its offers of near names, and completion in a real bash."""

import os
import re
import shlex
import subprocess

import pytest

import pegbar
from harness import BIN, PATIENCE, Cli, Server
from pegbar.cli import build_parser

AWKWARD = "odd $(touch made) `touch made`; 'one'"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("studio") / "library")
    server.start()
    cli = Cli(server)
    cli("demo")
    cli("layer", "add", "walk", "Tweak")
    cli("library", "add", "heroes")
    cli("new", "animation", "somersault", "--library", "heroes")
    cli("new", "animation", AWKWARD)
    yield server
    server.stop()


def commands_in(examples):
    """The words of each pegbar command, up to any comment, pipe or redirection."""
    for line in re.findall(r"pegbar (.*)", examples.replace("\\\n", " ")):
        yield shlex.split(re.split(r' [|>&]|\)"', line)[0], comments=True)


def test_every_command_has_examples_that_parse():
    parser, commands = build_parser()
    for words, leaf in commands.leaves.items():
        chosen = [parser.parse(example).parser for example in commands_in(leaf.epilog)]
        assert leaf in chosen, words


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("evl walk", "eval"),
        ("layer ad walk Top", "add"),
        ("eval walk --frames 0 --jionts hand.L", "--joints"),
        ("layer add walk Top --mix combin", "combine"),
        ("eval wlak --frames 0", "walk"),
        ("show somersalt", "heroes/somersault"),
        ("show heroes/somersalt", "heroes/somersault"),
        ("strip add walk --layer Tweak --source jmup", "jump"),
        ("layer set walk Twaek --influence 0.5", "Tweak"),
        ("eval walk --frames 0 --joints head,hnad.L", "hand.L"),
        ("eval walk --frames 0 --joints hand.l", "hand.L"),
        ("ls --library heros", "heroes"),
    ],
)
def test_a_typo_is_answered_with_the_nearest_name(studio, typed, meant):
    assert Cli(studio).fails(*typed.split()).rstrip().endswith(f'; did you mean "{meant}"?')


@pytest.mark.parametrize("typed", ["eval zzzzzz --frames 0", "qqqq", "ls --qqqq"])
def test_nothing_is_offered_for_a_name_that_is_like_none(studio, typed):
    assert "did you mean" not in Cli(studio).fails(*typed.split())


def complete(address, line, folder):
    """The words that bash would pass on, for each completion that it offers for the line."""
    script = """
        eval "$(pegbar completion bash)"
        COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9
        $(complete -p pegbar | sed 's/.* -F \\([^ ]*\\) .*/\\1/') pegbar 2>/dev/null
        for each in "${COMPREPLY[@]}"; do eval "printf '%s\\n' $each"; done
    """
    variables = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}", "PEGBAR_SERVER": address}
    command = ["bash", "-c", script, "bash", line]
    done = subprocess.run(
        command, env=variables, cwd=folder, capture_output=True, check=True, timeout=PATIENCE
    )
    return sorted(done.stdout.decode().splitlines())


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pegbar gho", ["ghost-settings", "ghosts"]),
        ("pegbar layer add walk Top --mi", ["--mix"]),
        ("pegbar layer add walk Top --mix c", ["combine"]),
        ("pegbar eval wa", ["walk", "wave"]),
        ("pegbar --library heroes eval so", ["somersault"]),
        ("pegbar show heroes/", ["heroes/somersault"]),
        ("pegbar layer set walk ", ["Base", "Tweak"]),
        ("pegbar eval walk --joints head,hand", ["head,hand.L", "head,hand.R"]),
        ("pegbar layer set nothing ", []),
        ("pegbar import ta", ["take.bvh"]),
        ("pegbar eval walk --frames ", []),
        ("pegbar eval od", [AWKWARD]),
    ],
)
def test_bash_completes_commands_options_and_names(studio, tmp_path, line, offered):
    (tmp_path / "take.bvh").touch()
    assert complete(studio.address, line, tmp_path) == offered
    assert [file.name for file in tmp_path.iterdir()] == ["take.bvh"]


def test_without_a_server_commands_complete_and_names_do_not(server, tmp_path):
    with pegbar.Client(server.address, "ana") as client, client.edit() as edit:
        edit.create_animation("walk")
    assert complete(server.address, "pegbar eval wa", tmp_path) == ["walk"]
    server.stop()
    assert complete(server.address, "pegbar eval wa", tmp_path) == []
    assert complete(server.address, "pegbar und", tmp_path) == ["undo"]
