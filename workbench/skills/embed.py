"""Texts as unit vectors: by a local model, by the endpoint, or else by their words."""

import os
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.errors import BadInput
from workbench.home import home
from workbench.settings import Model, read_settings

Vectors = NDArray[np.float32]
LEXICAL_WIDTH = 512
BATCH = 32  # texts in one request
TOKENS = 256  # the most that the local model was trained on
HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
HUB_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_EXTRA = "Install the extra: pip install 'repair-workbench[embeddings]'."


class Embedder(NamedTuple):
    name: str  # vectors of different names cannot be compared
    embed: Callable[[Sequence[str]], Vectors]  # raises BadInput


def _lexical(texts: Sequence[str]) -> Vectors:
    vectors = np.zeros((len(texts), LEXICAL_WIDTH), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", text)}:
            code = zlib.crc32(word.encode())
            vector[code % LEXICAL_WIDTH] += 1 if code >> 31 else -1  # signs, so that collisions cancel out
    return _unit(vectors)


LEXICAL = Embedder("words", _lexical)


def chosen_embedder(*, remote: bool) -> Embedder:
    """Without `remote`, no text leaves the machine."""
    settings = read_settings()
    if settings.embeddings.name and remote:
        return _endpoint(settings.model, settings.embeddings.name)
    folder = Path(os.path.expanduser(settings.embeddings.folder or home() / "embedder"))  # noqa: PTH111  Path's raises
    return _local(folder) if settings.embeddings.folder or folder.is_dir() else LEXICAL


def download() -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise BadInput("The download needs huggingface_hub.", _EXTRA) from error
    folder = home() / "embedder"
    if folder.exists():
        return folder
    partial = home() / "embedder.partial"
    try:
        for file in HUB_FILES:
            hf_hub_download(HUB_MODEL, file, local_dir=partial)
    except Exception as error:  # the hub's own errors, and those of its HTTP library
        raise BadInput(f"{HUB_MODEL} cannot be downloaded.", "Check the network.", str(error)) from error
    return folder if folder.exists() else partial.rename(folder)


def _local(folder: Path) -> Embedder:
    weights = min(folder.rglob("*.onnx"), default=None)
    if not weights or not (folder / "tokenizer.json").is_file():
        raise BadInput(f"{folder} needs a tokenizer.json and an .onnx file.")
    try:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation
    except ImportError as error:
        raise BadInput("A local embedding model needs onnxruntime and tokenizers.", _EXTRA) from error
    try:
        session = onnxruntime.InferenceSession(weights)
        settings = Tokenizer.from_file(folder / "tokenizer.json")
        settings.padding = None
        settings.truncation = Truncation(max_length=TOKENS)
        tokenizer = settings.compile()
    except Exception as error:  # neither library has a base class for its errors
        raise BadInput(f"The model in {folder} cannot be loaded: {error}.") from error

    def pooled(text: str) -> Vectors:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {one.name: given[one.name] for one in session.get_inputs()})[0][0]
        return np.asarray(tokens.mean(axis=0), np.float32)

    return Embedder(f"{weights} {weights.stat().st_size}", lambda texts: _unit(np.stack([*map(pooled, texts)])))


def _endpoint(model: Model, name: str) -> Embedder:
    from workbench.model.client import connect, explained

    def embed(texts: Sequence[str]) -> Vectors:
        try:
            with connect(model, model.timeout) as client:
                batches = (list(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH))
                answers = [client.embeddings.create(model=name, input=one, encoding_format="float") for one in batches]
            rows = [one.embedding for answer in answers for one in answer.data]
            return _unit(np.array(rows, np.float32).reshape(len(texts), -1))
        except Exception as error:  # whatever a server sends, retrieval goes on by words
            raise BadInput(f"{name} gave no embeddings. {explained(error, model)[1]}") from error

    return Embedder(f"endpoint {name}", embed)


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)
