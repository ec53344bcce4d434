"""Edits of links and pins, and copies."""

from __future__ import annotations

from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.records import Reference
from pegbar.v1 import library_edit_pb2


class LinkEdits(Batch):
    """The methods of `Edit` that link, repoint and copy.

    Those that change users change the ones in the working library, or only the data-block `user`,
    or with `all_libraries` every one. Their results have the `ids` of what they made or changed.
    """

    def link(self, source: str | Reference, into: str) -> None:
        """Makes `into` use `source`, as their types suggest.

        An Animation goes into another as a new top layer with a strip, and into any other type as
        its assignment. The other types become a field of an Object, or a member.
        """
        link = library_edit_pb2.CreateLink(source=self._reference(source), into=into)
        self._add(create_link=link)

    def unlink(self, data_block: str, *, user: str = "", all_libraries: bool = False) -> None:
        """Takes away the uses of a data-block, which itself stays."""
        users = _scope(user, all_libraries)
        self._add(unlink=library_edit_pb2.Unlink(data_block=data_block, users=users))

    def remap_users(
        self, data_block: str, to: str | Reference, *, user: str = "", all_libraries: bool = False
    ) -> None:
        """Points the uses of a data-block at another, or at itself so as to pin or unpin them."""
        remap = library_edit_pb2.RemapUsers(
            data_block=data_block, to=self._reference(to), users=_scope(user, all_libraries)
        )
        self._add(remap_users=remap)

    def update_links(
        self,
        target: str = "",
        *,
        user: str = "",
        all_libraries: bool = False,
        approved_only: bool = False,
    ) -> None:
        """Moves outdated pins on: those of `target`, or of all data-blocks."""
        update = library_edit_pb2.UpdateLinks(
            target=target, users=_scope(user, all_libraries), approved_only=approved_only
        )
        self._add(update_links=update)

    def relocate_links(
        self, from_library: str, to_library: str, *, user: str = "", all_libraries: bool = False
    ) -> None:
        """Points links into one library at the same types and names in another."""
        relocate = library_edit_pb2.RelocateLinks(
            from_library=from_library, to_library=to_library, users=_scope(user, all_libraries)
        )
        self._add(relocate_links=relocate)

    def duplicate(self, source: str | Reference, name: str = "", *, id: str | None = None) -> str:
        """Makes a local copy that uses what the source uses. Returns its id."""
        return self._copy(source, name, id, with_dependencies=False)

    def append(self, source: str | Reference, name: str = "", *, id: str | None = None) -> str:
        """Makes a local copy, also of all that it uses from other libraries. Returns its id."""
        return self._copy(source, name, id, with_dependencies=True)

    def make_local(
        self, data_block: str, *, user: str = "", with_dependencies: bool = False
    ) -> None:
        """Duplicates a linked data-block, or appends it, and points its local users at the copy."""
        local = library_edit_pb2.MakeLocal(
            data_block=data_block,
            users=_scope(user, all_libraries=False),
            with_dependencies=with_dependencies,
        )
        self._add(make_local=local)

    def create_override(
        self, source: str | Reference, name: str = "", *, id: str | None = None
    ) -> str:
        """Makes a local data-block that follows the source, for changes of its own on top.

        That of an Animation has the layer "Source", and above it the Combine layer "Override".
        """
        override = library_edit_pb2.CreateOverride(
            source=self._reference(source), name=name, id=id or self._new_id()
        )
        self._add(create_override=override)
        return override.id

    def _copy(
        self, source: str | Reference, name: str, id: str | None, *, with_dependencies: bool
    ) -> str:
        copy = library_edit_pb2.CopyDataBlock(
            source=self._reference(source),
            name=name,
            id=id or self._new_id(),
            with_dependencies=with_dependencies,
        )
        self._add(copy_data_block=copy)
        return copy.id


def _scope(user: str, all_libraries: bool) -> library_edit_pb2.UserScope | None:
    if user and all_libraries:
        raise InvalidValueError("give either user or all_libraries")
    if user:
        return library_edit_pb2.UserScope(data_block=user)
    return library_edit_pb2.UserScope(all_libraries=True) if all_libraries else None
