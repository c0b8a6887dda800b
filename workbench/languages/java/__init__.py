"""Java: rewritten in a copy, whose classes are loaded in a JVM that stays alive."""
