"""Decides, by revisions alone, which of a frame cache's poses may be shown."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Freshness:
    """What is known of the commits to a subject. Poses are given by their revisions.

    Attributes:
        seen: The watch has told of every commit up to this one.
        touched: The latest of those that changed the subject.
        own: The client's latest commit, to whatever.
        shown: No pose from before this may be shown again.
        is_lost: The revisions may be those of another history, so nothing can be kept.
    """

    seen: int
    touched: int
    own: int = 0
    shown: int = 0
    is_lost: bool = False

    @property
    def newest(self) -> int:
        """The revision to evaluate."""
        return max(self.seen, self.own)

    @property
    def is_sure(self) -> bool:
        """Whether it is known what the client's own commits have touched."""
        return self.seen >= self.own and not self.is_lost

    @property
    def oldest(self) -> int:
        """Earlier poses are of no more use."""
        return max(self.shown, min(self.touched, self.own))

    def may_show(self, revision: int) -> bool:
        """Whether it has all the client's own commits. It may lack others' latest."""
        return revision >= self.oldest and max(revision, self.seen) >= self.own

    def is_current(self, revision: int) -> bool:
        """Whether no commit is known that may have changed it."""
        return revision >= self.touched and self.may_show(revision)

    def note_pose(self, revision: int) -> None:
        """Once a pose shows a commit, those that lack it go, so that time never runs back."""
        self.shown = max(self.shown, min(self.touched, revision))
