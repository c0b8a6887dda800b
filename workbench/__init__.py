"""Takes a crash report to a fix. Anything may propose; only evidence accepts."""
