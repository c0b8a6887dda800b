"""The frozen values that stages produce, the journal stores and the screen shows.

They import nothing heavy and run nothing. Their field names are the journal's format.
"""
