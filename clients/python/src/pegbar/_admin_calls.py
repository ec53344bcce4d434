"""The calls that look after a store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime, timezone

from google.protobuf.timestamp_pb2 import Timestamp

from pegbar import _enums, _methods, _sharing_messages
from pegbar.errors import InvalidValueError
from pegbar.history import PruneResult
from pegbar.reader._state import State
from pegbar.team import Grant, NewToken, Token
from pegbar.v1 import access_pb2, admin_service_pb2


class AdminCalls(State):
    """The methods of `Client` that need the admin role in all libraries."""

    def create_token(
        self,
        user: str,
        grants: Grant | Iterable[Grant],
        *,
        note: str = "",
        expire_time: datetime | None = None,
    ) -> NewToken:
        """Makes a token. From the first one on, every call to the server needs a token.

        It is never retried, as that could leave a token whose secret nobody has.
        """
        token = access_pb2.Token(
            user=user,
            grants=[
                access_pb2.Grant(library=grant.library, role=_enums.ROLE.number(grant.role))
                for grant in ([grants] if isinstance(grants, Grant) else grants)
            ],
            note=note,
            expire_time=_timestamp(expire_time),
        )
        request = admin_service_pb2.CreateTokenRequest(token=token)
        reply = self._session.call(_methods.CREATE_TOKEN, request)
        return NewToken(_sharing_messages.token(reply.token), reply.secret)

    def list_tokens(self, *, page_size: int = 0) -> Iterator[Token]:
        """Tokens, the oldest first, with those that are revoked or expired."""
        request = admin_service_pb2.ListTokensRequest(page_size=page_size)
        for page in self._session.pages(_methods.LIST_TOKENS, request):
            yield from map(_sharing_messages.token, page.tokens)

    def revoke_token(self, id: str) -> Token:
        """Ends a token for good, and with it the calls and streams that use it."""
        request = admin_service_pb2.RevokeTokenRequest(token=id)
        return _sharing_messages.token(self._session.call(_methods.REVOKE_TOKEN, request).token)

    def prune_history(
        self,
        *,
        from_revision: int | None = None,
        from_time: datetime | None = None,
        dry_run: bool = False,
    ) -> PruneResult:
        """Frees, for good, what only the revisions before a revision or a time hold.

        Versions, the trash, pinned revisions and the log stay. A `dry_run` only counts.
        """
        if (from_revision is None) == (from_time is None):
            raise InvalidValueError("give either from_revision or from_time")
        request = admin_service_pb2.PruneHistoryRequest(
            from_revision=from_revision, from_time=_timestamp(from_time), dry_run=dry_run
        )
        reply = self._session.call(_methods.PRUNE_HISTORY, request)
        return PruneResult(
            oldest_revision=reply.oldest_revision,
            kept_revision_count=reply.kept_revision_count,
            record_count=reply.record_count,
            chunk_count=reply.chunk_count,
            byte_count=reply.byte_count,
        )


def _timestamp(moment: datetime | None) -> Timestamp | None:
    """A time without a zone is local, as it is to Python."""
    if moment is None:
        return None
    message = Timestamp()
    message.FromDatetime(moment.astimezone(timezone.utc))
    return message
