"""Reads of libraries, versions, users, links and the trash."""

from __future__ import annotations

from collections.abc import Iterator

from pegbar import _library_messages, _methods, _versions
from pegbar.library import DataBlockName, Library, Link, Preview, TrashItem, User, Version
from pegbar.reader._state import State
from pegbar.v1 import library_service_pb2


class LibraryReads(State):
    """The methods of `Reader` that say what is published, and what uses what."""

    def list_libraries(self, *, page_size: int = 0) -> Iterator[Library]:
        """Libraries by name, absent ones too."""
        request = library_service_pb2.ListLibrariesRequest(read=self._read, page_size=page_size)
        for page in self._session.pages(_methods.LIST_LIBRARIES, request):
            yield from map(_library_messages.library, page.libraries)

    def list_versions(self, data_block: str, *, page_size: int = 0) -> Iterator[Version]:
        """Published versions, the oldest first."""
        yield from _versions.list_all(self._session, self._read, self._id_of(data_block), page_size)

    def get_version(self, data_block: str, version: int | str | None = None) -> Version:
        """One version by its number or name, or the newest."""
        return _versions.choose(list(self.list_versions(data_block)), version, data_block)

    def has_changed_since_publish(self, data_block: str) -> bool:
        """Whether it has versions, and it or something beneath it differs from the newest."""
        request = library_service_pb2.ListVersionsRequest(
            data_block=self._id_of(data_block), read=self._read, page_size=1
        )
        return self._session.call(_methods.LIST_VERSIONS, request).changed_since

    def list_users(
        self, data_block: str, *, transitive: bool = False, page_size: int = 0
    ) -> Iterator[User]:
        """Where it is used, in all libraries. `transitive` goes on to the users of those."""
        request = library_service_pb2.ListUsersRequest(
            data_block=self._id_of(data_block),
            transitive=transitive,
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_USERS, request):
            yield from map(_library_messages.user, page.users)

    def list_links(
        self,
        data_block: str = "",
        *,
        all_libraries: bool = False,
        with_indirect: bool = False,
        outdated: bool = False,
        missing: bool = False,
        approved_only: bool = False,
        page_size: int = 0,
    ) -> Iterator[Link]:
        """The links and pins that one data-block holds, or those of the working library.

        Args:
            data_block: An address.
            all_libraries: Those of every library.
            with_indirect: Also the references of what is linked, and so on down.
            outdated: Only pins that can be updated, or else those that `missing` takes in.
            missing: Only links to placeholders, or else those that `outdated` takes in.
            approved_only: Only a newer version that is approved outdates a pin.
            page_size: 0 is the default.
        """
        request = library_service_pb2.ListLinksRequest(
            data_block=self._id_of(data_block),
            all_libraries=all_libraries,
            with_indirect=with_indirect,
            outdated=outdated,
            missing=missing,
            approved_only=approved_only,
            read=self._read,
            page_size=page_size,
        )
        for page in self._session.pages(_methods.LIST_LINKS, request):
            yield from map(_library_messages.link, page.links)

    def list_orphans(
        self, *, all_libraries: bool = False, page_size: int = 0
    ) -> Iterator[DataBlockName]:
        """What `Edit.purge_orphans` would take: its dry run."""
        request = library_service_pb2.ListOrphansRequest(
            all_libraries=all_libraries, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_ORPHANS, request):
            yield from map(_library_messages.name, page.orphans)

    def list_trash(self, *, all_libraries: bool = False, page_size: int = 0) -> Iterator[TrashItem]:
        """Deleted data-blocks by library, the last deleted first."""
        request = library_service_pb2.ListTrashRequest(
            all_libraries=all_libraries, read=self._read, page_size=page_size
        )
        for page in self._session.pages(_methods.LIST_TRASH, request):
            yield from map(_library_messages.trash_item, page.items)

    def get_preview(self, data_block: str) -> Preview | None:
        """Its preview image, if it has one."""
        request = library_service_pb2.GetPreviewRequest(
            data_block=self._id_of(data_block), read=self._read
        )
        reply = self._session.call(_methods.GET_PREVIEW, request)
        return Preview(reply.image, reply.media_type) if reply.image else None
