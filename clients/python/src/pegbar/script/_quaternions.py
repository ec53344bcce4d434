"""Quaternions as (w, x, y, z) along the last axis of arrays."""

from __future__ import annotations

import numpy as np

from pegbar.script._easing import Array


def product(left: Array, right: Array) -> Array:
    """The rotation `left`, and then `right` about the axes that it leaves."""
    left, right = np.broadcast_arrays(left, right)
    a, u, b, v = left[..., :1], left[..., 1:], right[..., :1], right[..., 1:]
    scalar = a * b - (u * v).sum(-1, keepdims=True)
    return np.concatenate([scalar, a * v + b * u + np.cross(u, v)], -1)


def from_turn(turn: Array) -> Array:
    """From an axis whose length is an angle, of any size."""
    half = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), turn * np.sinc(half / np.pi) / 2], -1)


def turn_between(start: Array, end: Array) -> Array:
    """The shortest turn about its own axes that takes one rotation to another."""
    between = product(start * (1, -1, -1, -1), end)
    between = -between if between[0] < 0 else between
    half = np.arctan2(np.linalg.norm(between[1:]), between[0])
    return np.asarray(between[1:] * 2 / np.sinc(half / np.pi))


def slerp(start: Array, end: Array, shares: Array) -> Array:
    """[share, 4] along the shortest arc."""
    return product(start, from_turn(np.outer(shares, turn_between(start, end))))


def continuous(rotations: Array, before: Array) -> Array:
    """The same [time, 4] rotations, each with the sign that is nearer to the one before it."""
    previous = np.concatenate([before[None], rotations[:-1]])
    signs = np.where((previous * rotations).sum(-1) < 0, -1, 1).cumprod()
    return np.asarray(rotations * signs[:, None])
