"""Has the C library hand freed memory back to the system, where it would count as ours."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_LIBRARY = ctypes.CDLL(None)
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as glibc's malloc.h numbers them
_LEAST_KEPT, _MOST_KEPT = 128 << 10, 32 << 20  # the range in which glibc moves by itself
_KEPT_SHARE = 1 / 256


def release_freed_memory() -> None:
    if hasattr(_LIBRARY, "malloc_trim"):  # glibc
        _LIBRARY.malloc_trim(ctypes.c_size_t(0))
    elif hasattr(_LIBRARY, "malloc_zone_pressure_relief"):  # macOS
        _LIBRARY.malloc_zone_pressure_relief(None, ctypes.c_size_t(0))


@contextmanager
def keeping_little(budget: int) -> Iterator[None]:
    """Blocks that are large for the budget go back when freed. Reusing the others is quicker."""
    _keep_blocks_below(max(_LEAST_KEPT, min(_MOST_KEPT, int(budget * _KEPT_SHARE))))
    try:
        yield
    finally:
        _keep_blocks_below(_MOST_KEPT)


def _keep_blocks_below(size: int) -> None:
    if hasattr(_LIBRARY, "mallopt"):
        _LIBRARY.mallopt(_MMAP_THRESHOLD, size)
        _LIBRARY.mallopt(_TRIM_THRESHOLD, 2 * size)
