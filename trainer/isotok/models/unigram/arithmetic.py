"""A logarithm that has the same bits on every machine.

IEEE 754 fixes the results of add, multiply and divide, but not of `log`, which differs between
C libraries and between NumPy's vector paths.
"""

import numpy as np
from numpy.typing import NDArray

_LOG_2 = 0.6931471805599453
_ROOT_HALF = 0.7071067811865476
_TERMS = 10


def log(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The natural logarithm of positive numbers, good to about 1e-15."""
    fraction, exponent = np.frexp(values)
    low = fraction < _ROOT_HALF
    fraction *= 1 + low
    # log(f) = 2 (z + z^3/3 + z^5/5 + ...) with z = (f - 1) / (f + 1), and here |z| < 0.172.
    z = (fraction - 1) / (fraction + 1)
    square = z * z
    series = np.zeros_like(z)
    for term in reversed(range(_TERMS)):
        series *= square
        series += 2 / (2 * term + 1)
    result: NDArray[np.float64] = series * z + (exponent - low) * _LOG_2
    return result
