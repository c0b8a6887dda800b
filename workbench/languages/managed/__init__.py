"""What Python, JavaScript, Go and Java share.

Their runtimes check memory for themselves, so a failure is an exception, a hang or a failed check. An agent inside
the program notes its coverage and its values. Each language adds a Dialect, a Builder and that agent.
"""
