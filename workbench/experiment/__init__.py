"""What anyone can ask of the program: run, probe, check, screen, read and search. Each takes and gives values."""
