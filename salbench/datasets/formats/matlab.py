"""The variables of a MATLAB file.

SciPy's reader trusts the types and sizes that a file states. One wrong byte can crash the process
or fill its memory, so the file's structure is checked first.

A file of version 5 to 7 is a header and then elements. An element is a type, a length and that
many bytes. An array is an element that holds elements: flags, a shape, a name and its contents.
MathWorks describes this in "MAT-File Format". A file of version 7.3 is HDF5, with a data set for
each array.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from salbench.errors import InputError
from salbench.file_checks import MAX_UNPACKED_BYTES, reading

MAX_ARRAYS = 1_000_000  # every cell and every field of a struct is one
MAX_VALUES = 1_000_000_000
MAX_DEPTH = 50

_HEADER_BYTES = 128
_TAG_BYTES = 8
# Types of elements.
_NUMBERS_AND_TEXT = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_ARRAY, _COMPRESSED = 14, 15
# Classes of arrays. The others hold numbers.
_CELL, _STRUCT, _OBJECT, _CHARACTERS, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 0x800


def read_variables(path: Path) -> dict[str, Any]:
    """Return the file's variables by name, as `scipy.io.loadmat` gives them."""
    from scipy.io import loadmat
    from scipy.io.matlab import matfile_version

    with reading(path, "a MATLAB file"), warnings.catch_warnings(action="ignore"):
        data = path.read_bytes()
        major_version, _ = matfile_version(io.BytesIO(data))
        if major_version == 2:
            return _read_hdf5(path)
        if major_version == 1:  # version 4 has no nesting and no compression
            _StructureCheck(path, data).check_file()
        variables = loadmat(io.BytesIO(data))
        for name, value in variables.items():
            # SciPy puts a text in the place of a variable that it cannot read.
            if isinstance(value, str) and not name.startswith("__"):
                raise ValueError(value)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def as_dense(matrix: Any, path: Path) -> np.ndarray:
    """Return a matrix of the file at `path` as a plain array, also if it is sparse."""
    if isinstance(matrix, np.ndarray):
        return matrix
    with reading(path, "a MATLAB file"):
        # With a damaged index, `toarray` would write outside the array.
        if matrix.format == "csc":
            matrix.check_format()
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy skips this if it is empty
                raise ValueError("the columns are out of order")
        return matrix.toarray()


def _read_hdf5(path: Path) -> dict[str, Any]:
    """Return the variables of a file of version 7.3, after a look at the sizes that it states."""
    import h5py
    import hdf5storage

    with h5py.File(path) as file:
        variables = [file[name] for name in file if not name.startswith("#")]
        _check_hdf5(variables, file, path)
    loaded = hdf5storage.loadmat(str(path), appendmat=False)
    return {name: _as_array(value) for name, value in loaded.items()}


def _as_array(value: Any) -> np.ndarray:
    """Return a value as MATLAB sees it. A file that Python wrote gives back its dicts and lists."""
    if isinstance(value, dict):
        record = np.empty(1, [(name, object) for name in value])
        for name, field in value.items():
            record[name][0] = _as_array(field)
        return record
    if isinstance(value, list | tuple):
        return np.fromiter(map(_as_array, value), object)
    array = np.asarray(value)
    if array.dtype == object:
        return np.fromiter(map(_as_array, array.flat), object).reshape(array.shape)
    return array


def _check_hdf5(variables: list[Any], file: Any, path: Path) -> None:
    """Check every array against the limits. Cells may refer to each other in a circle."""
    import h5py

    waiting = [(variable, 1) for variable in variables]
    arrays, unpacked_bytes = len(waiting), 0
    while waiting:
        array, depth = waiting.pop()
        if array.file != file or (isinstance(array, h5py.Dataset) and array.external):
            raise ValueError("an array lies in another file")
        if "MATLAB_sparse" in array.attrs:
            raise InputError(
                f"{path} has a sparse matrix in format 7.3; save it as full, or with -v7"
            )
        if isinstance(array, h5py.Group):
            inner = list(array.values())
        else:
            unpacked_bytes += array.nbytes
            if unpacked_bytes > MAX_UNPACKED_BYTES:
                raise _past_limit(path, MAX_UNPACKED_BYTES, "unpacked bytes")
            is_of_cells = h5py.check_ref_dtype(array.dtype) is not None
            if is_of_cells and arrays + array.size > MAX_ARRAYS:
                raise _past_limit(path, MAX_ARRAYS, "arrays")
            inner = [file[each] for each in np.ravel(array[()])] if is_of_cells else []
        arrays += len(inner)
        if inner and depth >= MAX_DEPTH:
            raise _past_limit(path, MAX_DEPTH, "levels of nesting")
        waiting += [(each, depth + 1) for each in inner]


def _past_limit(path: Path, limit: int, what: str) -> InputError:
    return InputError(f"{path} is past the limit of {limit:,} {what}")


class _Element(NamedTuple):
    type: int
    content: memoryview


class _StructureCheck:
    """Walks a file's arrays. Damage raises ValueError, and passing a limit raises InputError."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.data = memoryview(data)
        self.byte_order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
        self.unpacked_bytes = 0
        self.arrays = 0
        self.values = 0

    def check_file(self) -> None:
        for variable in self._elements(self.data[_HEADER_BYTES:], is_padded=False):
            if variable.type == _COMPRESSED:
                variable = next(self._elements(self._unpacked(variable.content)))
            self.arrays += 1
            self._check_array(variable, depth=1)

    def _unpacked(self, packed: memoryview) -> memoryview:
        """Decompress one variable, unless that would pass the limit on unpacked bytes."""
        room = MAX_UNPACKED_BYTES - self.unpacked_bytes
        decompressor = zlib.decompressobj()
        # The tag states the length, so a variable that is too large is never unpacked.
        tag = decompressor.decompress(packed, _TAG_BYTES)
        _, length = struct.unpack(f"{self.byte_order}II", tag)
        if length > room:
            raise _past_limit(self.path, MAX_UNPACKED_BYTES, "unpacked bytes")
        self.unpacked_bytes += length
        return memoryview(zlib.decompressobj().decompress(packed, _TAG_BYTES + length))

    def _elements(self, data: memoryview, is_padded: bool = True) -> Iterator[_Element]:
        """Yield the elements in `data`. Inside an array, each is padded to a multiple of 8."""
        start = 0
        while start < len(data):
            first, length = struct.unpack_from(f"{self.byte_order}II", data, start)
            short_length, element_type = divmod(first, 2**16)
            if short_length:  # up to four bytes are stored in the second half of the tag
                yield _Element(element_type, data[start + 4 : start + 8][:short_length])
                start += _TAG_BYTES
                continue
            start += _TAG_BYTES
            if start + length > len(data):
                raise ValueError("an element is cut short")
            yield _Element(element_type, data[start : start + length])
            start += length
            if is_padded:
                start += -length % 8

    def _check_array(self, array: _Element, depth: int) -> None:
        if array.type != _ARRAY:
            raise ValueError("an array is missing")
        if depth > MAX_DEPTH:
            raise _past_limit(self.path, MAX_DEPTH, "levels of nesting")
        if not array.content and depth > 1:  # an empty cell or field
            return
        parts = self._elements(array.content)
        inner_arrays = self._check_own_parts(parts)
        self.arrays += inner_arrays
        if self.arrays > MAX_ARRAYS:
            raise _past_limit(self.path, MAX_ARRAYS, "arrays")
        for _ in range(inner_arrays):
            self._check_array(_next_part(parts), depth + 1)
        # SciPy would take a spare part for the start of the next array.
        if next(parts, None):
            raise ValueError("an array has too many parts")

    def _check_own_parts(self, parts: Iterator[_Element]) -> int:
        """Take an array's parts up to the arrays inside it, and return how many those are."""
        flags, _ = struct.unpack(f"{self.byte_order}II", _plain_part(parts))
        array_class = flags % 256
        if array_class == _OPAQUE:  # such as a `string`: three names, and no shape
            for _ in range(3):
                _plain_part(parts)
            return 1

        size = self._size(_plain_part(parts))
        _plain_part(parts)  # the name
        if array_class == _FUNCTION:
            return 1
        if array_class == _CELL:
            return size
        if array_class in (_STRUCT, _OBJECT):
            if array_class == _OBJECT:
                _plain_part(parts)  # the name of its class
            (name_length,) = struct.unpack(f"{self.byte_order}I", _plain_part(parts))
            fields = len(_plain_part(parts)) // name_length
            self.arrays += max(size, fields)  # which take memory even if the other is 0
            return size * fields

        if array_class == _SPARSE:
            _plain_part(parts)  # the rows of its values
            _plain_part(parts)  # where each column starts
        values = _plain_part(parts)
        if flags & _COMPLEX_FLAG and array_class != _CHARACTERS:
            _plain_part(parts)
        # SciPy fills an empty text with as many spaces as its shape states.
        if array_class != _SPARSE and size > max(len(values), 1):
            raise ValueError("an array has fewer values than its shape states")
        self.values += size
        if self.values > MAX_VALUES:
            raise _past_limit(self.path, MAX_VALUES, "values")
        return 0

    def _size(self, shape: memoryview) -> int:
        """Return how many entries an array of this shape has."""
        axes = len(shape) // 4
        if not 2 <= axes <= 32:
            raise ValueError("an array has too few or too many axes")
        return math.prod(struct.unpack(f"{self.byte_order}{axes}I", shape))


def _next_part(parts: Iterator[_Element]) -> _Element:
    part = next(parts, None)
    if part is None:
        raise ValueError("an array has too few parts")
    return part


def _plain_part(parts: Iterator[_Element]) -> memoryview:
    """Return the content of the next part, which must be numbers or text."""
    part = _next_part(parts)
    if part.type not in _NUMBERS_AND_TEXT:
        raise ValueError("a part has an unknown type")
    return part.content
