"""Disjoint sets for kernels. `parent` starts as 0, 1, 2, …; a set's root is its least member."""

from core.arrays import Labels1
from core.kernels import inline, uncounted


@uncounted
@inline
def find(parent: Labels1, member: int) -> int:
    """Return the root of a member's set, halving the path to it."""
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@uncounted
@inline
def union(parent: Labels1, first: int, second: int) -> int:
    """Join the sets of two members, and return the root."""
    first, second = find(parent, first), find(parent, second)
    root = min(first, second)
    parent[max(first, second)] = root
    return root


@uncounted
@inline
def flatten(parent: Labels1) -> None:
    """Point every member straight at its root. One pass is enough, as parents come first."""
    for member in range(len(parent)):
        parent[member] = parent[parent[member]]
