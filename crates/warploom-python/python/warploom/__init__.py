"""BLAS level 1 and block-sparse matrices, in place on NumPy, SciPy, PyTorch and CuPy data."""

import os

from . import _native
from ._files import mmread
from ._native import (
    asum,
    axpy,
    copy,
    dot,
    dotc,
    iamax,
    iamin,
    nrm2,
    rot,
    rotg,
    rotm,
    rotmg,
    scal,
    swap,
)
from ._products import Operator, multiply
from ._reblock import ReblockPlan, reblock
from ._solve import ConvergenceError, solve

__all__ = [
    "ConvergenceError",
    "Operator",
    "ReblockPlan",
    "asum",
    "axpy",
    "copy",
    "dot",
    "dotc",
    "iamax",
    "iamin",
    "mmread",
    "multiply",
    "nrm2",
    "reblock",
    "rot",
    "rotg",
    "rotm",
    "rotmg",
    "scal",
    "solve",
    "swap",
]
__version__ = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_native.before_fork, after_in_child=_native.after_fork)
