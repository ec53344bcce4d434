"""What the stand-ins for two-way streams share."""

from __future__ import annotations

import abc
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Callable, Generic, TypeVar

from google.protobuf.message import Message

from pegbar import _enums, _methods
from pegbar._subjects import find_subject
from pegbar._web.call import Call
from pegbar._web.commits import Fate
from pegbar._web.line import LONGEST_WAIT
from pegbar.errors import CancelledError, NotFoundError, PegbarError
from pegbar.transport import Method, Response
from pegbar.v1.library_service_pb2 import GetDataBlockRequest, ListDataBlocksRequest
from pegbar.v1.read_pb2 import Draft, ReadOptions

Reply = TypeVar("Reply", bound=Message)
Result = TypeVar("Result")


class Dialogue(abc.ABC, Generic[Reply]):
    """Gives the replies of a two-way stream, from other calls that the reader's thread makes."""

    def __init__(
        self,
        start: Callable[[Method[Any], Message], Call[Any]],
        fate: Callable[[str, float], Fate],
    ) -> None:
        self._start_call = start
        self._fate = fate
        self._library = ""
        # Guards all that more than one thread uses.
        self._changed = threading.Condition()
        self._calls: weakref.WeakSet[Call[Any]] = weakref.WeakSet()
        self._failure: Exception | None = None
        self._has_heard_all = False

    def __iter__(self) -> Dialogue[Reply]:
        return self

    def __next__(self) -> Reply:
        try:
            return self._next_reply()
        except PegbarError as error:
            # The first failure is the cause, and later ones are of the calls that it cancelled.
            raise self._fail(error) from None

    def listen(self, requests: Iterator[Message]) -> None:
        """Takes in the requests, on a thread of its own."""

        def take_all() -> None:
            for request in requests:
                with self._changed:
                    self._take(request)
                    self._changed.notify_all()
            with self._changed:
                self._has_heard_all = True
                self._changed.notify_all()

        self._spawn("requests", take_all)

    def cancel(self) -> None:
        """Ends it, and wakes any thread that waits for a reply."""
        self._fail(CancelledError("the stream was cancelled", "CANCELLED"))

    @abc.abstractmethod
    def _take(self, request: Any) -> None:
        """Notes a request. The caller holds the lock."""

    @abc.abstractmethod
    def _next_reply(self) -> Reply:
        """Waits until one is due, and makes it."""

    def _spawn(self, name: str, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - raised again on the reader's thread
                self._fail(error)

        threading.Thread(target=run, name=f"pegbar {name}", daemon=True).start()

    def _fail(self, error: Exception) -> Exception:
        with self._changed:
            failure = self._failure = self._failure or error
            calls = list(self._calls)
            self._changed.notify_all()
        for call in calls:
            call.cancel()
        return failure

    def _wait(self, is_due: Callable[[], object], timeout: float | None = None) -> None:
        """Raises if the stream has ended. The caller holds the lock."""
        self._changed.wait_for(lambda: self._failure or is_due(), timeout)
        if self._failure is not None:
            raise self._failure

    def _start(self, method: Method[Response], request: Message) -> Call[Response]:
        with self._changed:
            self._wait(lambda: True)
            call = self._start_call(method, request)
            self._calls.add(call)
        return call

    def _call(self, method: Method[Response], request: Message) -> Response:
        return self._start(method, request).only_reply()

    def _pages(self, method: Method[Response], request: Any) -> Iterator[Response]:
        while True:
            page: Any = self._call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _previewing(self, draft: Draft, ask: Callable[[ReadOptions], Result]) -> Result:
        """Reads the head with a draft, unless that has been committed. It may ask twice."""
        if draft.edits and not self._is_stored(draft):
            try:
                result = ask(ReadOptions(library=self._library, draft=draft.edits))
            except PegbarError:
                if not self._is_stored(draft):
                    raise
            else:
                if not self._is_stored(draft):
                    return result
        return ask(ReadOptions(library=self._library))

    def _is_stored(self, draft: Draft) -> bool:
        while (fate := self._fate(draft.request_id, LONGEST_WAIT)) is Fate.UNDER_WAY:
            if self._failure is not None:
                raise self._failure
        return fate is Fate.STORED

    def _find(self, address: str, read: ReadOptions, type: str | None = None) -> Any:
        """The message of a data-block."""
        number = _enums.DATA_BLOCK_TYPE.number(type)
        request = GetDataBlockRequest(data_block=address, type=number, read=read)
        return self._call(_methods.GET_DATA_BLOCK, request).data_block

    def _find_subject(self, address: str, read: ReadOptions) -> Any:
        return find_subject(lambda type: self._find(address, read, type))

    def _exists(self, address: str, read: ReadOptions, type: str | None = None) -> bool:
        try:
            self._find(address, read, type)
        except NotFoundError:
            if read.draft:  # This raises if it is the draft that misses something.
                self._call(_methods.LIST_DATA_BLOCKS, ListDataBlocksRequest(read=read, page_size=1))
            return False
        return True
