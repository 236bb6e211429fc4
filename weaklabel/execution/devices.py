"""Finds out whether there is a GPU, without importing a model library."""

import ctypes
import sys

from weaklabel.base.errors import InputError

NO_CUDA = 'the device "cuda" was asked for, but {} has no CUDA device. Use --device cpu'


def has_cuda() -> bool:
    """Whether NVIDIA's driver reports a device. It honours CUDA_VISIBLE_DEVICES."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0


def check_device(device: str) -> None:
    """Refuse a device that this machine lacks."""
    if device == "cuda" and not has_cuda():
        raise InputError(NO_CUDA.format("this machine"))
