"""Keeps the poses around a playhead at hand, so that scrubbing makes no call for each frame."""

from pegbar.frame_cache._cache import FrameCache

__all__ = ["FrameCache"]
