"""Print the seconds that vectorised NumPy takes to resample tasks, then seeds.

Usage: resample.py TABLE RESAMPLES

This is the baseline of BenchmarkCompare. It is spared start-up, reading and
quantiles, resamples the paired difference alone, and reports its best of three.
"""

import csv
import sys
import time

import numpy as np

BATCH = 500  # Small enough to stay in the cache.


def differences(path):
    by_task = {}
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            seeds = by_task.setdefault(row["task"], {})
            sign = -1 if row["arm"] == "baseline" else 1
            seeds[row["seed"]] = seeds.get(row["seed"], 0) + sign * int(row["success"])
    return [list(seeds.values()) for seeds in by_task.values()]


def resample(tasks, resamples, rng):
    sizes = np.array([len(task) for task in tasks])
    starts, values = sizes.cumsum() - sizes, np.concatenate(tasks).astype(float)
    means = np.empty(resamples)
    for at in range(0, resamples, BATCH):
        picks = rng.integers(len(tasks), size=(BATCH, len(tasks)))
        if sizes.min() == sizes.max():
            seeds = rng.integers(sizes[0], size=(*picks.shape, sizes[0]))
            means[at : at + BATCH] = values[starts[picks][:, :, None] + seeds].mean((1, 2))
            continue
        n = sizes[picks].ravel()
        seeds = (rng.random(n.sum()) * n.repeat(n)).astype(np.intp)
        sums = np.add.reduceat(values[starts[picks].ravel().repeat(n) + seeds], n.cumsum() - n)
        means[at : at + BATCH] = (sums / n).reshape(picks.shape).mean(1)
    return means


def main():
    tasks, times = differences(sys.argv[1]), []
    for seed in range(3):
        start = time.perf_counter()
        resample(tasks, int(sys.argv[2]), np.random.default_rng(seed))
        times.append(time.perf_counter() - start)
    print(min(times))


if __name__ == "__main__":
    main()
