"""The stand-in for NumPy's arrays, against NumPy."""

import copy
import inspect
import itertools
import pickle

import numpy as np
import pytest

from pegbar._arrays import with_numpy, without_numpy

INDICES = [0, -1, 1, slice(None), slice(1, None), slice(None, None, -2), slice(5, 2), ...]


def both(values, dtype):
    return without_numpy.as_array(values, dtype), with_numpy.as_array(values, dtype)


def assert_same(plain, wanted):
    if np.ndim(wanted):
        assert (plain.shape, plain.dtype) == (wanted.shape, wanted.dtype)
        assert plain.tolist() == wanted.tolist()
    else:
        assert plain == wanted


def test_both_kinds_have_the_same_functions():
    def signatures(module):
        return {
            name: list(inspect.signature(function).parameters)
            for name, function in inspect.getmembers(module, inspect.isfunction)
            if function.__module__ == module.__name__ and not name.startswith("_")
        }

    assert signatures(without_numpy) == signatures(with_numpy) != {}


@pytest.mark.parametrize("dtype", ["<f4", "O"])
@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 0)])
def test_every_index_picks_what_it_does_in_numpy(dtype, shape):
    plain, wanted = both(np.arange(np.prod(shape)).reshape(shape).tolist(), dtype)
    for count in range(5):
        for index in itertools.product(INDICES, repeat=count):
            if index.count(...) > 1:
                continue
            try:
                picked = wanted[index]
            except IndexError:
                with pytest.raises(IndexError):
                    plain[index]
            else:
                assert_same(plain[index], picked)


def test_it_iterates_reshapes_copies_and_gives_a_read_only_buffer():
    plain, wanted = both([[1, 2, 3], [4, 5, 6.5]], "<f4")
    assert [list(row) for row in plain] == wanted.tolist()
    assert_same(plain.reshape(-1, 2), wanted.reshape(-1, 2))
    assert_same(plain.ravel(), wanted.ravel())
    for twin in (copy.deepcopy(plain), pickle.loads(pickle.dumps(plain))):
        assert_same(twin, wanted)
    assert bytes(plain.data) == plain.tobytes() == wanted.tobytes()
    with pytest.raises(TypeError, match="read-only"):
        plain.data[0] = 1
    with pytest.raises(ValueError, match="6 values"):
        plain.reshape(4, -1)


def test_what_it_cannot_do_names_numpy_and_gives_no_wrong_answer():
    plain, _ = both([0, 1], "<f4")
    for attempt in (lambda: plain * 2, lambda: 1 + plain, lambda: plain == 0, lambda: plain[[0]]):
        with pytest.raises(ImportError, match="needs NumPy"):
            attempt()
    with pytest.raises(AttributeError, match=r'"mean".* needs NumPy'):
        plain.mean()
    with pytest.raises(ValueError, match="neither true nor false"):
        bool(plain)


def test_a_float32_is_written_as_numpy_writes_it():
    bits = np.random.default_rng(8).integers(0, 0x7F80_0000, 3000, dtype=np.uint32)
    for value in [0.0, *np.float32([0.3, -1e-7, 1 / 3]).tolist(), *bits.view("<f4").tolist()]:
        assert without_numpy.shortest_float32(value) == with_numpy.shortest_float32(value)
