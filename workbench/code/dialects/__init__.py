"""How each language spells things."""
