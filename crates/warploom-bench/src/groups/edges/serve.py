"""Times the package's calls. Each line of standard input names a method and its arguments, in JSON."""

import importlib
import importlib.util
import json
import statistics
import sys
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import scipy.io
import warploom
from scipy_receive import receive_matrix

# A peer's run that is expected to take more seconds than this is left out.
LIMIT = 2.0


class Server:
    """The operands, in one array library at a time."""

    def open(self, device: str) -> list[str]:
        """Names the libraries that have arrays on a device."""
        self.device, self.host = device.replace("hip", "cuda"), None
        self.peer_times: dict[str, list[float]] = {}
        wanted = ["numpy", "torch"] if device == "cpu" else ["torch", "cupy"]
        names = [name for name in wanted if importlib.util.find_spec(name)]
        self.modules = {name: importlib.import_module(name) for name in names}
        self.wait: Callable[[], object] = lambda: None
        # Like Rust, each library works on a stream of its own.
        if device != "cpu" and "torch" in names:
            cuda = self.modules["torch"].cuda
            cuda.set_stream(cuda.Stream(self.device))
        if "cupy" in names:
            cuda = self.modules["cupy"].cuda
            cuda.Device(int(device.partition(":")[2])).use()
            self.stream = cuda.Stream(non_blocking=True).use()
        return names

    def receive(self, path: str | None) -> None:
        """Reads the matrix of the next operands, and writes it to a file if there is a path."""
        self.host, self.path = receive_matrix(), path
        if path:
            with open(path, "wb") as file:
                scipy.io.mmwrite(file, self.host, symmetry="general")

    def load(self, library: str, length: int, periods: list[list[float]], tolerance: float) -> None:
        """Makes the vectors, and the jobs."""
        module = self.modules[library]
        place = {"device": self.device} if library == "torch" else {}
        if self.device != "cpu":
            self.wait = (module.cuda.current_stream(self.device) if library == "torch" else self.stream).synchronize

        def array(host: Any) -> Any:
            return module.asarray(host, copy=True, **place) if library == "torch" else module.array(host)

        self.vectors = x, y, _ = [array(np.resize(period, length)) for period in periods]
        self.initial, self.values = (x * 1, y * 1), None
        batch = x[: length // 9 * 9].reshape(-1, 9)[:, :8]
        self.jobs: dict[str, Callable[[], Any]] = {
            "scal": lambda: warploom.scal(-1.0, x),
            "axpy": lambda: warploom.axpy(-1.0, x, y),
            "copy": lambda: warploom.copy(x, y),
            "swap": lambda: warploom.swap(x, y),
            "rot": lambda: warploom.rot(x, y, 0.6, 0.8),
            "dot": lambda: warploom.dot(x, y),
            "nrm2": lambda: warploom.nrm2(x),
            "iamax": lambda: warploom.iamax(x),
            "batched scal": lambda: warploom.scal(-1.0, batch),
        }
        self.peers: dict[str, tuple[str, Callable[[], Any]]] = {}
        if self.host is not None:
            a = self.host
            if library == "torch":
                a = module.sparse_csr_tensor(*map(array, (a.indptr, a.indices, a.data)), a.shape)
            self.add_sparse_jobs(a, library == "torch", tolerance)

    def add_sparse_jobs(self, a: Any, is_torch: bool, tolerance: float) -> None:
        """Adds the jobs that need a matrix, and their peers."""
        (x, y, _), operator, plan = self.vectors, warploom.Operator(a), warploom.ReblockPlan(a, (2, 2))
        blocks = plan.apply(a)
        source, self.values = (matrix.values() if is_torch else matrix.data for matrix in (a, blocks))
        count = (lambda matrix: matrix._nnz()) if is_torch else (lambda matrix: len(matrix.data))
        self.jobs |= {
            "reblock": lambda: count(warploom.reblock(a, (2, 2))),
            "refresh": lambda: plan.refresh(source, self.values),
            "product": lambda: operator.matvec(x, out=y),
            "check and product": lambda: warploom.multiply(a, x, out=y),
            "solve": lambda: warploom.copy(warploom.solve(a, x, rtol=tolerance), y),
            "mmread": lambda: warploom.mmread(self.path or "").nnz,
        }
        if is_torch:
            self.peers["reblock"] = "to_sparse_bsr", lambda: a.to_sparse_bsr((2, 2))
        else:
            self.peers["reblock"] = "tobsr", lambda: a.tobsr((2, 2))
            self.peers["mmread"] = "scipy.io.mmread", lambda: scipy.io.mmread(self.path)
            self.peers["product"] = self.peers["check and product"] = "a @ x", lambda: a @ x

    def digest(self, job: str) -> float:
        """Makes one call on fresh vectors, and gives a number that depends on all that it did."""
        x, y, w = self.vectors
        x[...], y[...] = self.initial
        if self.values is not None:
            self.values[...] = 0
        result = self.jobs[job]()
        values = 0 if self.values is None else abs(self.values).sum()
        return float((result if isinstance(result, int | float) else 0) + values + (x * w).sum() + 2 * (y * w).sum())

    def seconds(self, call: Callable[[], Any], calls: int = 1) -> float:
        """The time of some calls, up to when the device has finished."""
        self.wait()
        start = perf_counter()
        for _ in range(calls):
            call()
        self.wait()
        return perf_counter() - start

    def time(self, job: str, calls: int) -> float:
        """The same for a job, once a GPU has come back from the other process."""
        if self.device != "cpu":
            self.jobs[job]()
        return self.seconds(self.jobs[job], calls)

    def time_peer(self, job: str) -> tuple[str, float] | None:
        """The name and the seconds of the library's own way, unless its growth so far says that it is too slow."""
        if job not in self.peers:
            return None
        name, call = self.peers[job]
        earlier = self.peer_times.setdefault(name + job, [])
        # The next matrix is ten times as large, and the time may be quadratic.
        if len(earlier) > 1 and earlier[-1] * np.clip(earlier[-1] / earlier[-2], 10, 100) > LIMIT:
            print(f"python: skipped: {name}, which took {earlier[-1]:.2f} s at the last size it ran", file=sys.stderr)
            return None
        first = self.seconds(call)
        earlier.append(statistics.median(self.seconds(call) for _ in range(5 if first < 0.05 else 1)))
        return name, earlier[-1]

    def time_tobsr(self, rows: int, columns: int) -> tuple[float, float, int]:
        """Converts the matrix that follows. Gives Warploom's seconds, SciPy's, and the bytes of both matrices."""
        a, block = receive_matrix(), (rows, columns)
        ours, theirs = warploom.reblock(a, block), a.tobsr(block)
        theirs.sort_indices()
        parts = "indptr", "indices", "data"
        if not all(np.array_equal(getattr(ours, part), getattr(theirs, part)) for part in parts):
            sys.exit("SciPy's result differs")
        size = sum(getattr(matrix, part).nbytes for matrix in (a, ours) for part in parts)
        del ours, theirs
        seconds = statistics.median(self.seconds(lambda: warploom.reblock(a, block)) for _ in range(9))
        return seconds, statistics.median(self.seconds(lambda: a.tobsr(block)) for _ in range(3)), size


warnings.filterwarnings("ignore", message="Sparse|The default value for `spmatrix`")
server = Server()
for line in sys.stdin.buffer:
    method, *arguments = json.loads(line)
    print(json.dumps(getattr(server, method)(*arguments)), flush=True)
