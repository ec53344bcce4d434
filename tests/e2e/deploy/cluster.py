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
        config = re.sub(
            r"^resolvers .*\n( .*\n)+| +server server2 .*\n", "", config, flags=re.MULTILINE
        )

        def for_each_server(line):
            text = ""
            for number, server in enumerate(servers):
                own = line[1].replace("server1:7340", server.address)
                own = own.replace("server1:7341", server.http_address)
                own = own.replace("port 7341", f"port {server.http_address.rpartition(':')[2]}")
                text += f"    server server{number} {own}\n"
            return text

        config = re.sub(r" +server server1 (.*) resolvers .*\n", for_each_server, config)
        # It is handed sockets that listen already, so calls wait for it.
        anywhere = ("127.0.0.1", 0)
        with socket.create_server(anywhere) as api, socket.create_server(anywhere) as web:
            self.address = f"127.0.0.1:{api.getsockname()[1]}"
            self.http_address = f"127.0.0.1:{web.getsockname()[1]}"
            config = config.replace("bind :7340", f"bind fd@{api.fileno()}")
            file = folder / "haproxy.cfg"
            file.write_text(config.replace("bind :7341", f"bind fd@{web.fileno()}"))
            with (folder / "haproxy.log").open("w") as log:
                self._process = subprocess.Popen(
                    [program("haproxy"), "-f", file, "-n", "500"],
                    pass_fds=[api.fileno(), web.fileno()],
                    stdout=log,
                    stderr=log,
                )

    def stop(self):
        self._process.kill()
        self._process.wait()
