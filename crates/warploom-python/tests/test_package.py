"""The package as it is installed: its files, its command, its manual, threads and forks."""

import gzip
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import warploom
from numpy.testing import assert_array_equal

ROOT = Path(__file__).parents[3]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs fork and /proc")


def run(script):
    environment = {**os.environ, "RAYON_NUM_THREADS": "4"}
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, timeout=120, env=environment)


FILES = [
    "coordinate real symmetric\n3 3 3\n1 1 4\n3 1 -1.5\n3 1 1\n",
    "coordinate complex hermitian\n2 2 1\n2 1 1 2\n",
    "coordinate integer general\n2 3 1\n1 3 9007199254740993\n",
    "coordinate pattern general\n2 2 1\n2 1\n",
    "coordinate real general\n2 2 0\n",
    "array real general\n2 3\n1\n2\n3\n4\n5\n6\n",
    "array real skew-symmetric\n3 3\n1\n2\n3\n",
]


@pytest.mark.parametrize("text", FILES)
def test_mmread_agrees_with_scipy(tmp_path, text):
    path = tmp_path / "a.mtx.gz"
    path.write_bytes(gzip.compress(f"%%MatrixMarket matrix {text}".encode()))
    got, expected = warploom.mmread(path), scipy.io.mmread(path)
    if text.startswith("coordinate"):
        assert isinstance(got, scipy.sparse.coo_array)
        got, expected = got.toarray(), expected.toarray()
    assert_array_equal(got, expected, strict=True)


def test_mmread_names_the_fault(tmp_path):
    path = tmp_path / "a.mtx"
    with pytest.raises(FileNotFoundError, match=r"a\.mtx"):
        warploom.mmread(str(path))
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 1\n")
    with pytest.raises(ValueError, match="line 3"):
        warploom.mmread(path)


def test_the_command_and_the_types_are_installed():
    command = Path(sysconfig.get_path("scripts")) / "warploom"
    assert warploom.__version__ in subprocess.check_output([command, "--version"], text=True)
    assert "cpu" in subprocess.check_output([command, "devices"], text=True)
    assert subprocess.run([command, "--nonsense"], capture_output=True, check=False).returncode == 2
    assert {"py.typed", "_native.pyi"} <= set(os.listdir(Path(warploom.__file__).parent))


def test_the_examples_of_the_manual_run():
    pages = "".join((ROOT / page).read_text() for page in ("README.md", "docs/python.md"))
    examples = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    assert examples
    for example in examples:
        run(example)


def test_threads_call_at_once(on):
    def work(number):
        x, y = on.array(np.full(5000, number, float)), on.array(np.zeros(5000))
        return [warploom.asum(warploom.axpy(1, x, y)) for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, range(8))), 5000 * np.outer(range(8), range(1, 21)))


@on_linux
def test_importing_starts_nothing():
    run("""
        import os, sys, numpy
        threads = len(os.listdir("/proc/self/task"))
        import warploom
        assert len(os.listdir("/proc/self/task")) == threads
        assert not {"scipy", "torch", "cupy"} & set(sys.modules)
        maps = open("/proc/self/maps").read()
        assert "libcuda" not in maps and "libamdhip" not in maps
    """)


@on_linux
def test_a_call_releases_the_lock_and_a_fork_during_it_is_refused(tmp_path):
    run(f"""
        import os, threading, numpy, warploom
        path = {str(tmp_path / "a.mtx")!r}
        os.mkfifo(path)
        read = []
        reader = threading.Thread(target=lambda: read.append(warploom.mmread(path)))
        reader.start()
        # This returns only once the reader is inside its call.
        with open(path, "w") as pipe:
            if os.fork() == 0:
                try:
                    warploom.nrm2(numpy.ones(3))
                except RuntimeError as error:
                    os._exit("spawn" not in str(error))
                os._exit(1)
            assert os.wait()[1] == 0
            pipe.write("%%MatrixMarket matrix array real general\\n1 1\\n7\\n")
        reader.join()
        assert read[0].tolist() == [[7]]
    """)


@on_linux
def test_forked_children_and_grandchildren_work(tmp_path):
    run(f"""
        import os, signal, numpy, scipy.io, scipy.sparse, warploom
        path = {str(tmp_path / "a.mtx")!r}
        scipy.io.mmwrite(path, scipy.sparse.eye_array(50_000))
        for generation in range(3):
            signal.alarm(100)
            assert warploom.asum(warploom.scal(2, numpy.ones(1 << 20))) == 1 << 21
            assert warploom.nrm2(numpy.ones(1024)) == 32
            assert warploom.reblock(warploom.mmread(path), (2, 2)).nnz == 100_000
            if os.fork() != 0:
                os._exit(os.wait()[1] != 0)
    """)
