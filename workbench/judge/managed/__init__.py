"""What the gates ask only of Python, JavaScript, Go and Java."""
