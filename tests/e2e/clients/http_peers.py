"""Loopback listeners of a test's own: a relay to its server, and a scripted HTTP server."""

import contextlib
import re
import socket
import threading


class Listener:
    """Runs `serve` on a thread for each connection.

    Attributes:
        sockets: Those that it has accepted.
    """

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self.sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        shut(self._listener, *self.sockets)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.sockets.append(near)
                threading.Thread(target=self._run, args=(near,), daemon=True).start()

    def _run(self, near):
        with near, contextlib.suppress(OSError):
            self.serve(near)


class Relay(Listener):
    """Passes bytes on to one port. As a proxy, it first takes a CONNECT.

    Attributes:
        connects: The heads of those requests.
        cuts: How many connections it has cut.
    """

    def __init__(self, target, *, is_proxy=False):
        host, _, port = target.rpartition(":")
        self._target, self._is_proxy = (host, int(port)), is_proxy
        self._marker = self._allowance = None
        self.connects = []
        self.cuts = 0
        super().__init__()

    def cut_reply_to(self, method, after=0):
        """Cuts off the next reply of a method, once this many of its bytes have passed."""
        self._marker, self._allowance = f"/{method} HTTP".encode(), after

    def serve(self, near):
        if self._is_proxy:
            self.connects.append(read_request(near))
            near.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        is_doomed = threading.Event()
        with socket.create_connection(self._target) as far:
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._forward, args=(near, far, is_doomed), daemon=True).start()
            while data := far.recv(1 << 16):
                if is_doomed.is_set():
                    self._allowance -= len(data)
                    if self._allowance < 0:
                        self.cuts += 1
                        break
                near.sendall(data)
            shut(near, far)

    def _forward(self, near, far, is_doomed):
        with contextlib.suppress(OSError):
            while data := near.recv(1 << 16):
                if self._marker and self._marker in data:
                    self._marker = None
                    is_doomed.set()
                far.sendall(data)
        shut(far)


class Scripted(Listener):
    """Answers each call with the same bytes, and then hangs up or, with `stays`, says no more.

    Attributes:
        calls: The heads of their requests.
        was_called, was_left: Set by a call, and when the caller hangs up on one.
    """

    def __init__(self, answer, *, stays=False):
        self._answer, self._stays = answer, stays
        self.calls = []
        self.was_called, self.was_left = threading.Event(), threading.Event()
        super().__init__()

    def serve(self, near):
        while (head := read_request(near)).startswith("GET"):
            near.sendall(http(200, b"ok"))
        if head:
            self.calls.append(head)
            near.sendall(self._answer)
            self.was_called.set()
            if self._stays:
                with contextlib.suppress(ConnectionError):
                    near.recv(1)
                self.was_left.set()


def http(status, body, kind="text/plain", more=""):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n{more}"
    return f"{head}\r\n".encode() + body


def frame(data, flags=0):
    return bytes([flags]) + len(data).to_bytes(4, "big") + data


def read_request(near):
    """The head of the next request, or "" if there is none. Its body is dropped."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        if not (byte := near.recv(1)):
            return ""
        head += byte
    if length := re.search(rb"Content-Length: (\d+)", head):
        near.recv(int(length[1]), socket.MSG_WAITALL)
    return head.decode()


def shut(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
