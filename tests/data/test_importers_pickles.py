"""The restricted unpickler. Python's own pickle module writes the files, and is the oracle for their values."""

import pickle
from collections import OrderedDict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pred_data.importers.pickles import read_pickle
from pred_signals import PredError

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
NUMBERS = arrays.floating_dtypes() | arrays.complex_number_dtypes() | arrays.integer_dtypes()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pickles") / "x.pkl"

    def read_bytes(data):
        path.write_bytes(data)
        return read_pickle(path)

    return read_bytes


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(array=arrays.arrays(NUMBERS, arrays.array_shapes(min_side=0, max_dims=3)), data=st.data())
def test_arrays_come_back_in_any_type_and_order(read, protocol, array, data):
    array = array.transpose(data.draw(st.permutations(range(array.ndim))))
    found = read(pickle.dumps(OrderedDict({(np.str_("é"), np.int64(-2)): [array, array]}), protocol))
    for copy in found["é", -2]:
        np.testing.assert_array_equal(copy, array)


class Marker:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return type(self.path).mkdir, (self.path,)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_code_is_refused_and_does_not_run(read, tmp_path, protocol):
    data = pickle.dumps({("BPSK", 0): Marker(marker := tmp_path / "ran")}, protocol)
    with pytest.raises(PredError, match="would run"):
        read(data)
    assert not marker.exists()
    pickle.loads(data)
    assert marker.exists()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("array", [np.array([1, None]), np.zeros(2, "f4,O")])
def test_arrays_of_objects_are_refused(read, array, protocol):
    with pytest.raises(PredError, match="objects or records"):
        read(pickle.dumps(array, protocol))


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_any_cut_or_changed_byte_gives_a_value_or_a_clear_error(read, protocol):
    data = pickle.dumps({("BPSK", 0): np.ones((1, 2, 2), "f4")}, protocol)
    for place in range(len(data)):
        with pytest.raises(PredError):
            read(data[:place])
        for byte in (b"\0", b"\x7f", b"r", b"b"):
            try:
                read(data[:place] + byte + data[place + 1 :])
            except PredError as error:
                assert "\n" not in str(error)
