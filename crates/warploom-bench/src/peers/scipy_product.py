"""Times SciPy's product of the matrix on standard input and a vector, and prints the median in microseconds."""

import statistics
import timeit

import numpy as np
from scipy_receive import receive_matrix

matrix = receive_matrix()
x = np.random.default_rng(0).uniform(-1, 1, matrix.shape[1])
print(statistics.median(timeit.repeat(lambda: matrix @ x, number=1, repeat=15)) * 1e6)
