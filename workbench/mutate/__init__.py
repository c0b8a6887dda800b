"""Variants of an input that keep its format. Pure and seeded: nothing here reads, writes or runs."""

from workbench.mutate.likeness import differing_offsets, distance, looks_like
from workbench.mutate.minimise import minimise
from workbench.mutate.mutator import Mutator

__all__ = ["Mutator", "differing_offsets", "distance", "looks_like", "minimise"]
