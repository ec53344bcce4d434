"""Runs the built programs for end-to-end tests."""

from __future__ import annotations

import json
import os
import re
import select
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
# PEGBAR_TEST_SERVER names another build of it, such as one with a sanitizer.
PEGBARD = Path(os.environ.get("PEGBAR_TEST_SERVER") or BIN / "pegbard")
SHARED = ROOT.parent / "shared"

# Seconds after which anything is taken to hang. No test waits this long when it passes.
PATIENCE = 120


class Server:
    """A pegbard of the test's own. It takes free loopback ports, and keeps them over restarts."""

    def __init__(self, data: Path, *flags: object) -> None:
        self.data = data
        self.flags = [str(flag) for flag in flags]
        self.log = data.with_suffix(".log")
        self.address = "127.0.0.1:0"
        self.http_address = "127.0.0.1:0"
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """Returns once the server is serving."""
        assert self.process is None, "the server is already running"
        command = [PEGBARD, "serve", "--data", self.data, *self.flags]
        command += ["--listen", self.address, "--http", self.http_address]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        line = read_line(self.process)
        ready = re.fullmatch(r"ready grpc=(\S+) http=(\S+)\n", line)
        if not ready:
            self.kill()
            raise AssertionError(f"pegbard did not start: {line!r}\n{self.log.read_text()}")
        self.address, self.http_address = ready.groups()

    def kill(self) -> None:
        """Sends SIGKILL and waits for the end."""
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            process.communicate()

    def stop(self) -> None:
        """Sends SIGTERM. Fails if the server had crashed, or does not exit cleanly."""
        if self.process is None:
            return
        try:
            self.process.terminate()
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        assert status == 0, f"pegbard ended with status {status}:\n{self.log.read_text()}"


class Cli:
    """The pegbar command, pointed at one server."""

    def __init__(self, server: Server, token: str | None = None) -> None:
        self._server = server
        self._variables = {"PEGBAR_TOKEN": token} if token else {}

    def __call__(
        self, *arguments: object, check: bool = True, user: str = "tester"
    ) -> subprocess.CompletedProcess[str]:
        """Runs it to the end. With `check`, it must succeed."""
        with self.spawn(*arguments, user=user) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        assert not check or process.returncode == 0, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *arguments: object, user: str = "tester") -> Any:
        """Runs it with --json, and parses what it prints."""
        return json.loads(self(*arguments, "--json", user=user).stdout)

    def fails(self, *arguments: object, user: str = "tester") -> str:
        """Runs a command that must fail with one line on stderr, and returns that line."""
        result = self(*arguments, check=False, user=user)
        assert result.returncode > 0, result.stdout
        assert result.stdout == ""
        for_programs = r'\{"reason": .+\}\n' if "--json" in arguments else ""
        said = re.fullmatch(rf"(pegbar: .+\n){for_programs}", result.stderr)
        assert said, result.stderr
        return said[1]

    def spawn(
        self, *arguments: object, user: str = "tester", stderr: int = subprocess.PIPE
    ) -> subprocess.Popen[str]:
        """Starts it, with its output piped."""
        variables = {"PEGBAR_SERVER": self._server.address, "PEGBAR_USER": user, **self._variables}
        return subprocess.Popen(
            [BIN / "pegbar", *map(str, arguments)],
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )


def pegbard(*arguments: object, check: bool = True, **variables: str) -> str:
    """Runs a command of the server's. Returns its stdout, or if it must fail its stderr."""
    result = subprocess.run(
        [PEGBARD, *map(str, arguments)],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert (result.returncode == 0) == check, result.stdout + result.stderr
    return result.stdout if check else result.stderr


def read_line(process: subprocess.Popen[str]) -> str:
    """The next line of a process's output, or as much of it as came before the end or a hang."""
    line = bytearray()
    # Unbuffered, so that select() sees everything that is still unread.
    while not line.endswith(b"\n") and select.select([process.stdout], [], [], PATIENCE)[0]:
        byte = os.read(process.stdout.fileno(), 1)
        if not byte:
            break
        line += byte
    return line.decode()
