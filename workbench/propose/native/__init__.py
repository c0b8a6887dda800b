"""Patch shapes. Each is a function from a Brief to candidates; a new one is a new file and a line here."""

from workbench.propose.native import (
    bounds,
    clamp,
    depth,
    guard,
    initial,
    leak,
    lifetime,
    order,
    size,
    unchecked,
    width,
)
from workbench.propose.native.context import Shape

FROM_SPECS: tuple[Shape, ...] = (guard.guards, guard.conditions, clamp.clamps)
FROM_CODE: tuple[Shape, ...] = (
    bounds.corrected_comparisons,
    clamp.bounded_calls,
    size.allocations,
    size.arrays,
    order.moves,
    lifetime.forgotten_pointers,
    lifetime.dangling_pointers,
    lifetime.rebased_pointers,
    leak.added_frees,
    initial.initial_values,
    width.wider_operands,
    width.wider_variables,
    unchecked.checked_calls,
    depth.depth_limits,
)
