"""The classes of bug: when two failures are the same, and how each gets round an incomplete fix."""
