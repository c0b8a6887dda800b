"""A language model behind an OpenAI-compatible endpoint: its tools, its prompts and the client."""
