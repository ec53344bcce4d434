"""A loopback proxy in front of a test's own server, which can lose replies."""

import contextlib
import socket
import threading

_HEADER_BYTES, _DATA_FRAME = 9, 0


class Relay:
    """Passes plain HTTP/2 on, a frame at a time.

    Attributes:
        cuts: How many connections it has cut.
    """

    def __init__(self, server):
        host, _, port = server.address.rpartition(":")
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._marker = self._allowance = self._then = None
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.cuts = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        _shut(self._listener, *self._sockets)
        for each in (self._listener, *self._sockets):
            each.close()

    def lose_reply_to(self, marker, then=None):
        """Cuts off the reply to the next request that holds this text, after calling `then`."""
        self._marker, self._then = marker.encode(), then

    def cut_after(self, size, then=None):
        """Cuts once replies of this many more bytes have passed, after calling `then`."""
        self._allowance, self._then = size, then

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.socket()
                self._sockets += [near, far]
                if far.connect_ex(self._target):
                    _shut(near)
                    continue
                for work in (self._pass_requests, self._pass_replies):
                    threading.Thread(target=_run, args=(work, near, far), daemon=True).start()

    def _pass_requests(self, near, far):
        while data := near.recv(1 << 16):
            if self._marker and self._marker in data:
                self._marker, self._allowance = None, 0
            far.sendall(data)

    def _pass_replies(self, near, far):
        with far.makefile("rb") as replies:
            while len(header := replies.read(_HEADER_BYTES)) == _HEADER_BYTES:
                body = replies.read(int.from_bytes(header[:3], "big"))
                if header[3] == _DATA_FRAME and self._allowance is not None:
                    self._allowance -= len(body)
                    if self._allowance < 0:
                        self._allowance = None
                        self.cuts += 1
                        if self._then:
                            self._then()
                        return
                near.sendall(header + body)


def _run(work, near, far):
    with contextlib.suppress(OSError):
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        work(near, far)
    _shut(near, far)


def _shut(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
