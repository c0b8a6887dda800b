"""The text of a crash, however it was pasted, as a Failure."""

from workbench.reports.reader import read_report, read_reports

__all__ = ["read_report", "read_reports"]
