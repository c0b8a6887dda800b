"""Guesses for Python, JavaScript, Go and Java, a module for each."""
