"""Edits of libraries, and of which data-blocks are in them."""

from __future__ import annotations

from pegbar import _encode
from pegbar.edit._batch import Batch
from pegbar.errors import InvalidValueError
from pegbar.selector import Names, names
from pegbar.v1 import library_edit_pb2, library_pb2


class LibraryEdits(Batch):
    """The methods of `Edit` for libraries and the trash. Results have the `ids` of what moved."""

    def create_library(self, name: str, *, description: str = "") -> None:
        """Adds a library. Its name is permanent."""
        library = library_pb2.Library(name=name, description=description)
        self._add(create_library=library_edit_pb2.CreateLibrary(library=library))

    def update_library(self, library: str, *, description: str) -> None:
        """Changes a library's description."""
        update = library_edit_pb2.UpdateLibrary(
            library=library,
            values=library_pb2.Library(description=description),
            update_mask=_encode.mask({"description": description}),
        )
        self._add(update_library=update)

    def delete_library(self, library: str) -> None:
        """Deletes a library that has no data-blocks, in its trash either."""
        self._add(delete_library=library_edit_pb2.DeleteLibrary(library=library))

    def detach_library(self, library: str) -> None:
        """Puts a library's data-blocks away. Those that are linked leave placeholders."""
        self._add(detach_library=library_edit_pb2.DetachLibrary(library=library))

    def attach_library(self, library: str) -> None:
        """Brings back a detached library, which heals the links to it."""
        self._add(attach_library=library_edit_pb2.AttachLibrary(library=library))

    def move_data_blocks(
        self, data_blocks: Names, library: str = "", *, with_dependencies: bool = False
    ) -> None:
        """Moves data-blocks from the working library to `library`, or with "" into it.

        They keep their ids, versions and users. `with_dependencies` also moves what they use from
        the library that they leave.
        """
        move = library_edit_pb2.MoveDataBlocks(
            data_blocks=names(data_blocks), library=library, with_dependencies=with_dependencies
        )
        self._add(move_data_blocks=move)

    def restore_data_blocks(self, data_blocks: Names) -> None:
        """Brings data-blocks back from the trash, with what they use that is there too."""
        restore = library_edit_pb2.RestoreDataBlocks(data_blocks=names(data_blocks))
        self._add(restore_data_blocks=restore)

    def restore_revision(self, revision: int, data_blocks: Names | None = None) -> None:
        """Gives data-blocks the contents that they had at a revision, even if deleted since.

        None means the whole working library, whose newer data-blocks go to the trash.
        """
        restore = library_edit_pb2.RestoreRevision(
            revision=revision, data_blocks=_some(data_blocks)
        )
        self._add(restore_revision=restore)

    def empty_trash(self, data_blocks: Names | None = None) -> None:
        """Takes these data-blocks out of the trash, or all those of the working library."""
        self._add(empty_trash=library_edit_pb2.EmptyTrash(data_blocks=_some(data_blocks)))

    def purge_orphans(
        self, data_blocks: Names | None = None, *, all_libraries: bool = False
    ) -> None:
        """Moves the working library's orphans to the trash, or only those among `data_blocks`."""
        purge = library_edit_pb2.PurgeOrphans(
            data_blocks=_some(data_blocks), all_libraries=all_libraries
        )
        self._add(purge_orphans=purge)


def _some(data_blocks: Names | None) -> tuple[str, ...]:
    """To the API an empty list means all, which a caller whose list came out empty does not."""
    if data_blocks is None:
        return ()
    given = names(data_blocks)
    if not given:
        raise InvalidValueError("the list of data-blocks is empty; to mean all, leave it out")
    return given
