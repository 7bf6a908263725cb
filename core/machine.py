"""What this process may use of the machine: a container often has less than it can see."""

import math
import os
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def cgroup_numbers(controller: str, unified_file: str, *legacy_files: str) -> list[list[int]]:
    """Return the numbers of each limit that is set on this process's control group or above it."""
    limits = []
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        names = legacy_files if controllers else [unified_file]
        for level in (Path(group), *Path(group).parents):
            files = [CGROUPS / controllers / level.relative_to("/") / name for name in names]
            words = [word for file in files if file.exists() for word in file.read_text().split()]
            if words and all(word.isdigit() for word in words):  # "max" and −1 mean no limit
                limits.append([int(word) for word in words])
    return limits


def available_cpus() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = len(affinity(0)) if affinity else os.cpu_count() or 1
    quotas = cgroup_numbers("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cpus] + [math.ceil(quota / period) for quota, period in quotas])


def available_memory() -> int:
    import psutil

    limits = cgroup_numbers("memory", "memory.max", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total] + [limit[0] for limit in limits])
