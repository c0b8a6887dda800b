"""Patch shapes for C and C++. Each is a function from an EditContext to candidates, the likeliest form first.

A new shape is a function and a line here. Among candidates of one rank, an earlier line wins.

Give it a program in tests/samples that needs it, which `make samples` repairs and judges by plain compiling and
running.
"""

from workbench.propose import terms
from workbench.propose.native import (
    bounds,
    clamp,
    depth,
    guard,
    initial,
    leak,
    lifetime,
    order,
    siblings,
    size,
    terminator,
    unchecked,
    width,
)
from workbench.propose.native.context import Shape

FROM_SPECS: tuple[Shape, ...] = (
    terms.wider_checks,
    guard.narrower_choices,
    guard.macro_guards,
    guard.guards,
    terms.narrower_tests,
    clamp.clamps,
    guard.skips,
)
FROM_CODE: tuple[Shape, ...] = (
    order.late_checks,
    siblings.sibling_checks,
    siblings.sibling_counts,
    terminator.stops_at_terminator,
    width.unsigned_indices,
    bounds.corrected_comparisons,
    unchecked.checked_calls,
    initial.initial_locals,
    initial.initial_fields,
    size.allocations,
    order.moves,
    lifetime.forgotten_pointers,
    lifetime.rebased_pointers,
    lifetime.dangling_pointers,
    order.dropped_frees,
    leak.added_frees,
    width.wider_operands,
    width.wider_variables,
    clamp.bounded_calls,
    size.arrays,
    depth.depth_limits,
)
