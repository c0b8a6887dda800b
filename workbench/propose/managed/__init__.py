"""Patch shapes for Python, JavaScript, Go and Java.

Each is a function from an EditContext to candidates, the likeliest form first. A new shape is a function and a line
here. Among candidates of one rank, an earlier line wins.
"""

from workbench.propose import terms
from workbench.propose.managed import depth, guard, injection, keys, limits, paths, queries, siblings, translate
from workbench.propose.managed.context import Shape

FROM_SPECS: tuple[Shape, ...] = (
    guard.clamps,
    guard.guards,
    terms.narrower_tests,
    terms.wider_checks,
)
FROM_CODE: tuple[Shape, ...] = (
    siblings.sibling_checks,
    translate.own_errors,
    limits.size_limits,
    depth.depth_limits,
    paths.whole_prefixes,
    paths.contained_joins,
    paths.contained_sinks,
    injection.escaped_markup,
    injection.quoted_commands,
    queries.bound_parameters,
    injection.one_line_headers,
    keys.refused_keys,
)
