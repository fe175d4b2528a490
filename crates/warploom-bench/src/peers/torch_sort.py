"""Prints the median microseconds of torch.sort, given a device's number and TYPE:COUNT pairs."""

import json
import statistics
import sys

import torch


def random_keys(name: str, count: int) -> torch.Tensor:
    if name == "f32":
        return torch.randn(count, device="cuda")
    dtype = {"i32": torch.int32, "i64": torch.int64}[name]
    limits = torch.iinfo(dtype)
    return torch.randint(limits.min, limits.max, (count,), dtype=dtype, device="cuda")


def microseconds(case: str) -> float:
    name, count = case.split(":")
    keys = random_keys(name, int(count))
    events = [torch.cuda.Event(enable_timing=True) for _ in range(12)]
    for event in events:
        torch.sort(keys, stable=True)
        event.record()
    torch.cuda.synchronize()
    warm = events[2:]
    return 1e3 * float(statistics.median(map(torch.cuda.Event.elapsed_time, warm, warm[1:])))


torch.cuda.set_device(int(sys.argv[1]))
print(json.dumps([microseconds(case) for case in sys.argv[2:]]))
