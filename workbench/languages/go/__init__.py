"""Go: rewritten for the toolchain's overlay, and started anew for each run."""
