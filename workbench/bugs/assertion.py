"""A failed assertion, or a call of abort: the program has itself seen that something is wrong."""

from workbench.bugs.bug import Bug


class Assertion(Bug):
    is_decided_by_control = True
    stops_every_run_there = True
