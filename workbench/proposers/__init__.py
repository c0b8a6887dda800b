"""Those who propose. Nothing that they say is believed until a run shows it."""
