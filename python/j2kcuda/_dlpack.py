"""DLPack's capsules, both ways."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint32, c_uint64, c_void_p, py_object
from typing import Any, Protocol, runtime_checkable

from j2kcuda._array import to_numpy
from j2kcuda._library import ErrorSlot, LentArray, library

CPU, CUDA, CUDA_MANAGED = 1, 2, 13  # DLPack's device types.
LEGACY_STREAM = 1
# A capsule keeps a pointer to its name.
PLAIN, PLAIN_USED = b"dltensor", b"used_dltensor"
VERSIONED, VERSIONED_USED = b"dltensor_versioned", b"used_dltensor_versioned"

new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
has_name = ctypes.PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename = ctypes.PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))

Tensor = c_uint64 * 6  # A DLTensor, which only the library reads.


class ManagedTensor(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("context", c_void_p), ("deleter", c_void_p))


class VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


@runtime_checkable
class SupportsDLPack(Protocol):
    def __dlpack__(self, *arguments: Any, **options: Any) -> Any: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...


class Exported:
    """Memory of a pipeline, for `torch.from_dlpack`, `numpy.from_dlpack` and their like."""

    def __init__(self, device: tuple[int, int], export: Callable[[int | None, ErrorSlot], int | None]) -> None:
        self._device, self._export = device, export
        self.device: str = "cpu" if device[0] == CPU else f"cuda:{device[1]}"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_numpy(self, dtype, copy, "ask the pipeline for system memory")

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self._device):
            raise BufferError(f"a pipeline's memory is not copied or moved; take it on {self.device}, and copy that")
        error = ErrorSlot()
        tensor = self._export(stream, error)
        if not tensor:
            raise BufferError(error.take())
        destructor = library().j2kcuda_python_delete_capsule
        if max_version is None or max_version[0] < 1:
            return new_capsule(tensor, PLAIN, destructor)
        return new_capsule(library().j2kcuda_python_add_version(tensor), VERSIONED, destructor)


def capsule_of(array: SupportsDLPack) -> object:
    """On a GPU, the legacy default stream then waits for the work that writes the array."""
    stream = LEGACY_STREAM if array.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED) else None
    try:
        # NumPy gives a read-only array only in a versioned capsule.
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def take(capsule: object) -> LentArray:
    """Whoever gets the result must release it."""
    is_versioned = has_name(capsule, VERSIONED)
    layout = VersionedTensor if is_versioned else ManagedTensor
    address = pointer_in(capsule, VERSIONED if is_versioned else PLAIN)
    rename(capsule, VERSIONED_USED if is_versioned else PLAIN_USED)
    return LentArray(address + layout.tensor.offset, layout.from_address(address).deleter, address)
