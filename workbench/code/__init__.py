"""Source code as trees: functions, calls, slices and edits."""
