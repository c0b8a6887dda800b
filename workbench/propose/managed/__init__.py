"""Patch shapes. Each is a function from a Brief to candidates; a new one is a new file and a line here."""

from workbench.propose.managed import depth, guard, injection, keys, limits, paths, translate
from workbench.propose.managed.context import Shape

FROM_SPECS: tuple[Shape, ...] = (guard.guards, guard.conditions, guard.clamps)
FROM_CODE: tuple[Shape, ...] = (
    translate.own_errors,
    limits.size_limits,
    depth.depth_limits,
    paths.whole_prefixes,
    paths.contained_joins,
    paths.contained_sinks,
    injection.escapes,
    injection.bound_parameters,
    injection.one_line_headers,
    keys.refused_keys,
)
