"""The panes. Each turns a ViewState into rows, and runs nothing."""
