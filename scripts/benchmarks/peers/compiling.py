"""How the methods' loops are compiled. None is cached, since Numba's cache misses edits to another file's helpers."""

import numba

loop = numba.njit(nogil=True, error_model="numpy")
# Without reference counts, which would be paid at every call for every array.
inlined = numba.njit(forceinline=True, error_model="numpy", _nrt=False)
