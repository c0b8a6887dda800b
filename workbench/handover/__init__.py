"""What a session leaves for a reviewer: the patch, a regression test, a report and a result for machines."""
