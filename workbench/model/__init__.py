"""A language model behind an OpenAI-compatible endpoint, as one more proposer."""
