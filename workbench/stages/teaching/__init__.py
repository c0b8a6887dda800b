"""What a session teaches later ones: its corrections and its outcome, as skills."""
