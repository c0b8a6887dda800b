"""The Textual app. Widgets show values and post messages; they run nothing."""
