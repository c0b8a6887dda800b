"""The servers that people use, and how they differ."""

from typing import NamedTuple
from urllib.parse import urlsplit

from workbench.settings import Model


class Provider(NamedTuple):
    name: str
    base_url: str
    key_variable: str = ""  # where its own tools keep the key; empty if it needs none
    context_tokens: int | None = None  # by default, if it cuts a longer prompt without saying so


WHAT_IT_ADDS = (
    "A model investigates, writes the patches that the built-in rules cannot, and tries to break every patch."
)
PROVIDERS = (
    Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    Provider("Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    Provider("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    Provider("Ollama", "http://127.0.0.1:11434/v1", context_tokens=4096),
    Provider("llama.cpp", "http://127.0.0.1:8080/v1"),
)


def limit_name(model: Model) -> str:
    """OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one."""
    is_openai = not model.base_url or any(host in model.base_url for host in (".openai.com", ".azure.com"))
    return "max_completion_tokens" if is_openai else "max_tokens"


def context_of(model: Model) -> int | None:
    """The most tokens that a request may hold, if the server would not say that it has too many."""
    ports = {f":{urlsplit(one.base_url).port}/": one.context_tokens for one in PROVIDERS if one.context_tokens}
    return model.context_tokens or next((tokens for port, tokens in ports.items() if port in model.base_url), None)
