"""The panes. Each turns a Scene into rows, and runs nothing."""
