"""How each array library shares its memory through DLPack, and on which stream it works."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

VERSION = 1, 0


class Exchange(NamedTuple):
    """One library's ways."""

    # Gives the capsule of (name, array, whether it is written), with no regard to streams.
    share: Callable[[str, Any, bool], object]
    # Gives a GPU's current stream, and an object that keeps it alive.
    stream: Callable[[int], tuple[int, object]]
    # Whether the library frees and overwrites its arrays only in that stream's order.
    is_ordered: bool = True


def refuse_gradients(name: str) -> ValueError:
    """The error for a tensor that requires them."""
    return ValueError(f"`{name}` requires gradients, which Warploom does not record; pass `{name}.detach()`")


def _default_stream(ordinal: int) -> tuple[int, object]:
    return 0, None


def _numpy(numpy: Any) -> Exchange:
    return Exchange(lambda name, array, is_written: array.__dlpack__(max_version=VERSION), _default_stream)


def _cupy(cupy: Any) -> Exchange:
    get_stream = cupy.cuda.get_current_stream

    def stream(ordinal: int) -> tuple[int, object]:
        current = get_stream(ordinal)
        return current.ptr, current

    return Exchange(lambda name, array, is_written: array.__dlpack__(stream=-1), stream)


def _torch(torch: Any) -> Exchange:
    # `Tensor.__dlpack__` and `cuda.current_stream` each take longer than all the rest of a call.
    to_dlpack, increment_version = torch.utils.dlpack.to_dlpack, torch.autograd.graph.increment_version
    get_stream = getattr(torch._C, "_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream)

    def share(name: str, tensor: Any, is_written: bool) -> object:
        if tensor.requires_grad:
            raise refuse_gradients(name)
        if tensor.is_neg() or tensor.is_conj():
            raise ValueError(f"`{name}` is a lazy view; pass `{name}.resolve_conj().resolve_neg()`")
        try:
            capsule = to_dlpack(tensor)
        except RuntimeError as error:
            raise BufferError(str(error)) from error
        if is_written and not tensor.is_inference():
            # So that a backward pass that saved the old values fails, as after any other change in place.
            increment_version(tensor)
        return capsule

    return Exchange(share, lambda ordinal: (get_stream(ordinal), None))


def _share_foreign(name: str, array: Any, is_written: bool) -> object:
    """With no stream named, the library makes the array ready on the default one."""
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"`{name}` is a {type(array).__name__}, but must be an array that supports DLPack")
    if is_written:
        # JAX, for one, does not mean its memory to be written, but never says so in a capsule.
        raise ValueError(f"`{name}` is read-only: only NumPy, PyTorch and CuPy arrays are written in place")
    try:
        return array.__dlpack__(max_version=VERSION)
    except TypeError:
        return array.__dlpack__()


class _ByType(dict[type, Exchange]):
    def __missing__(self, kind: type) -> Exchange:
        """Finds the library among those that the program has imported."""
        for module, base, make in [
            ("numpy", "ndarray", _numpy),
            ("torch", "Tensor", _torch),
            ("cupy", "ndarray", _cupy),
        ]:
            if issubclass(kind, getattr(sys.modules.get(module), base, ())):
                return self.setdefault(kind, make(sys.modules[module]))
        return Exchange(_share_foreign, _default_stream, is_ordered=False)


EXCHANGES = _ByType()
