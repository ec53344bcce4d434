"""Reads files of cases: JSON Lines, in which every number stands for a float32."""

import json

import numpy as np


class RefusedError(Exception):
    """A case that Pegbar does not reproduce, and why."""


def read(path):
    """The cases of a file, in order."""
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line, parse_float=_float32) for line in lines if line.strip()]


def pick(record, names):
    """Those of the named fields that it has."""
    return {name: record[name] for name in names if name in record}


def _float32(text):
    return float(np.float32(text))
