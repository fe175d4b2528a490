"""Gets DLPack capsules from array libraries, in the order of their streams."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

# DLPack's numbers for kinds of memory.
CUDA, ROCM, CUDA_MANAGED = 2, 10, 13
GPUS = CUDA, ROCM, CUDA_MANAGED
# Only these are known to mean their memory to be written. JAX, for one, does not, but never says so in a capsule.
MUTABLE = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray"}


class Export(NamedTuple):
    """A call's arrays, and the stream that is ordered after all earlier work on them."""

    capsules: list[object]
    handle: int
    owner: object
    must_wait: bool


def library_of(array: object) -> str | None:
    """Names the library of a mutable array. It imports none."""
    for name, kind in MUTABLE.items():
        if isinstance(array, getattr(sys.modules.get(name), kind, ())):
            return name
    return None


def _check(name: str, array: Any, library: str | None, is_written: bool) -> None:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"`{name}` is a {type(array).__name__}, but must be an array that supports DLPack")
    if is_written and library is None:
        raise ValueError(f"`{name}` is read-only: only NumPy, PyTorch and CuPy arrays are written in place")
    if library == "torch" and array.requires_grad:
        raise ValueError(f"`{name}` requires gradients, which Warploom does not record; pass `{name}.detach()`")
    if library == "torch" and (array.is_neg() or array.is_conj()):
        raise ValueError(f"`{name}` is a lazy view; pass `{name}.resolve_conj().resolve_neg()`")


def _current_stream(library: str | None, ordinal: int) -> tuple[int, object]:
    if library == "torch":
        stream = sys.modules["torch"].cuda.current_stream(ordinal)
        return stream.cuda_stream, stream
    if library == "cupy":
        stream = sys.modules["cupy"].cuda.get_current_stream(ordinal)
        return stream.ptr, stream
    return 0, None


def _selected(library: str | None, memory: int, ordinal: int) -> AbstractContextManager[object]:
    """Makes an array's GPU the current one, which is the only one that these libraries export from in order."""
    if memory not in GPUS or library is None:
        return nullcontext()
    cuda = sys.modules[library].cuda
    selection: AbstractContextManager[object] = cuda.device(ordinal) if library == "torch" else cuda.Device(ordinal)
    return selection


def _capsule(name: str, array: Any, version: tuple[int, int], stream: int | None) -> object:
    try:
        try:
            return array.__dlpack__(stream=stream, max_version=version)
        except TypeError:
            return array.__dlpack__(stream=stream)
    except BufferError as error:
        raise BufferError(f"`{name}` cannot be shared: {error}") from error


def export(arguments: list[tuple[str, Any, bool]], version: tuple[int, int]) -> Export:
    """Exports each (name, array, is written) for the current stream of the last array's library."""
    libraries = [library_of(array) for _, array, _ in arguments]
    for (name, array, is_written), library in zip(arguments, libraries):
        _check(name, array, library, is_written)

    devices = [array.__dlpack_device__() for _, array, _ in arguments]
    memory, ordinal = devices[-1]
    handle, owner, stream = 0, None, None
    if memory in GPUS:
        handle, owner = _current_stream(libraries[-1], ordinal)
        # The protocol calls CUDA's default stream 1.
        stream = handle if memory == ROCM else handle or 1

    capsules = []
    for (name, array, is_written), library, device in zip(arguments, libraries, devices):
        # An array on another device is refused once its capsule is read.
        is_beside = device[0] in GPUS and device[1] == ordinal
        with _selected(library, *device):
            capsules.append(_capsule(name, array, version, stream if is_beside else None))
        if is_written and library == "torch" and not array.is_inference():
            # So that a backward pass that saved the old values fails, as after any other change in place.
            sys.modules["torch"].autograd.graph.increment_version(array)
    return Export(capsules, handle, owner, must_wait=None in libraries or len(set(libraries)) > 1)
