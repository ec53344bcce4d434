"""A real PostgreSQL and a real HAProxy of the tests' own, on loopback."""

import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PATIENCE, ROOT

PASSWORD = "hunter2"
BALANCER_CONFIG = ROOT / "deploy" / "haproxy.cfg"

# Debian keeps these programs off a user's PATH.
_PATH = os.pathsep.join(
    [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"], "/usr/sbin"]
)


def program(name):
    found = shutil.which(name, path=_PATH)
    assert found, f"there is no {name}; tests/run deploy installs it"
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)


class Postgres:
    """Its databases belong to "pegbar", who is no superuser."""

    def __init__(self):
        # pytest's folders are closed to the user that it runs as.
        self.folder = Path(tempfile.mkdtemp(prefix="pegbar-postgres-", dir="/tmp"))
        self.port = free_port()
        self._process = None
        self._names = (f"library{n}" for n in itertools.count())
        # It ends with the thread that started it.
        self._parent = ThreadPoolExecutor(1)
        self.start()
        self.sql(f"CREATE USER pegbar PASSWORD '{PASSWORD}'")

    def start(self, *settings):
        command = [ROOT / "tests/support/postgres", self.folder, str(self.port)]
        command += [f"--{setting}" for setting in settings]
        with (self.folder / "log").open("a") as log:
            self._process = self._parent.submit(subprocess.Popen, command, stderr=log).result()
        wait_until(self._is_ready)

    def _is_ready(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        ask = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ask, check=False).returncode == 0

    def crash(self):
        """Stops it without a checkpoint, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(PATIENCE)

    def close(self):
        self.crash()
        self._parent.shutdown()
        shutil.rmtree(self.folder)

    def sql(self, statement, url=None):
        url = url or f"postgresql://admin:admin-secret@127.0.0.1:{self.port}/postgres"
        command = [program("psql"), "-XqAt", "-c", statement, url]
        return subprocess.check_output(command, text=True, timeout=PATIENCE).strip()

    def new_database(self):
        """The URL of an empty one."""
        name = next(self._names)
        self.sql(f"CREATE DATABASE {name} OWNER pegbar")
        return f"postgresql://pegbar:{PASSWORD}@127.0.0.1:{self.port}/{name}"


class Balancer:
    """HAProxy with the configuration that Compose uses, but for its addresses."""

    def __init__(self, folder, servers):
        config = BALANCER_CONFIG.read_text()
        options = re.search(r" port 7341 (.*) resolvers", config)[1]
        config = re.sub(r"^resolvers .*\n( .*\n)+|^ +server .*\n", "", config, flags=re.MULTILINE)
        for number, server in enumerate(servers):
            health_port = server.http_address.rpartition(":")[2]
            config += f"    server server{number} {server.address} port {health_port} {options}\n"
        # It is handed a socket that listens already, so calls wait for it.
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.address = f"127.0.0.1:{listener.getsockname()[1]}"
            file = folder / "haproxy.cfg"
            file.write_text(config.replace("bind :7340", f"bind fd@{listener.fileno()}"))
            with (folder / "haproxy.log").open("w") as log:
                self._process = subprocess.Popen(
                    [program("haproxy"), "-f", file, "-n", "500"],
                    pass_fds=[listener.fileno()],
                    stdout=log,
                    stderr=log,
                )

    def stop(self):
        self._process.kill()
        self._process.wait()
