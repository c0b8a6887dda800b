"""What sessions learn, kept as Markdown that a team can read, edit and commit."""
