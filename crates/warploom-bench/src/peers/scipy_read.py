"""Times SciPy's reading of the Matrix Market file that is its argument, and prints the median in microseconds."""

import statistics
import sys
import timeit
import warnings

import scipy.io

warnings.simplefilter("ignore", DeprecationWarning)
print(statistics.median(timeit.repeat(lambda: scipy.io.mmread(sys.argv[1]), number=1, repeat=5)) * 1e6)
