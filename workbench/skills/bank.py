"""Retrieval: three tiers, then the nearest by similarity, reranked with their quality.

The tiers are the same project, the same class of bug, and similar text. Patterns are not retrieved by likeness: all
those for the kind of bug are matched against the code.
"""

import contextlib
import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from workbench.cache import cache_folder, trim_cache
from workbench.errors import BadInput
from workbench.rewrite import rewrite
from workbench.skills.embed import LEXICAL, Embedder, Vectors, chosen_embedder
from workbench.skills.record import STORES, Skill
from workbench.skills.store import list_skills

Tier = Literal["same project", "same bug class", "similar text"]
NEAREST = 24  # in each tier, by similarity alone
KEPT = 6  # in all, once quality is counted too
SIMILARITY_SHARE = 0.6
LEAST_SIMILARITY = 0.2  # for the last tier, where nothing else speaks for a skill
SUNK = 0.3  # a skill of less quality is no longer offered
PRIOR_USES = 2  # how many outcomes a skill's own quality counts for
EMBEDDED_CHARACTERS = 1500


class Hit(NamedTuple):
    skill: Skill
    tier: Tier
    similarity: float
    quality: float


class Bank:
    def __init__(self, skills: Sequence[Skill], embedder: Embedder) -> None:
        self.skills, self.quality = _merged(skills)
        self.warnings: list[str] = []
        self._groups: dict[tuple[str, Tier, str], list[int]] = defaultdict(list)
        for at, skill in enumerate(self.skills):
            for tier, value in _tiers(skill.header.project, skill.header.bug_class):
                self._groups[skill.store, tier, value].append(at)
        self._build(embedder)

    def retrieve(
        self,
        text: str,
        stores: Collection[str] = STORES,
        *,
        project: str = "",
        bug_class: str = "",
        least_quality: float = SUNK,
        count: int = KEPT,
    ) -> list[Hit]:
        if not self.skills:
            return []
        query = self._query(text)
        hits: dict[int, Hit] = {}
        for tier, value in _tiers(project, bug_class):
            members = [at for store in stores for at in self._groups[store, tier, value]]
            nearest = self._nearest(query, [at for at in members if self.quality[at] >= least_quality], tier)
            for at, hit in sorted(nearest.items(), key=lambda item: -_merit(item[1])):
                hits.setdefault(at, hit)
        return list(hits.values())[:count]

    def fixes(self) -> list[Skill]:
        """Those that hold an accepted diff as a pattern and have not sunk, the best first."""
        ranked = sorted(zip(self.quality, self.skills, strict=True), key=lambda pair: -pair[0])
        return [one for quality, one in ranked if quality >= SUNK and one.header.effect and one.header.effect.edits]

    def _nearest(self, query: Vectors, members: list[int], tier: Tier) -> dict[int, Hit]:
        import faiss

        selector = faiss.IDSelectorBatch(np.array(members, int))  # named, since the parameters do not keep it alive
        only = faiss.SearchParameters()
        only.sel = selector
        scores, found = self._index.search(query, NEAREST, params=only)
        least = LEAST_SIMILARITY if tier == "similar text" else -math.inf
        return {
            at: Hit(self.skills[at], tier, score, self.quality[at])
            for at, score in zip(found[0].tolist(), scores[0].tolist(), strict=True)
            if at >= 0 and score >= least  # a short result is padded with -1
        }

    def _query(self, text: str) -> Vectors:
        try:
            return self._embedder.embed([text])
        except BadInput as error:
            self._fall_back(error)
            return LEXICAL.embed([text])

    def _build(self, embedder: Embedder) -> None:
        import faiss

        texts = [f"{one.header.title}\n{one.header.bug_class}\n{one.body}"[:EMBEDDED_CHARACTERS] for one in self.skills]
        try:
            vectors = _cached(embedder, texts) if texts else LEXICAL.embed([])
        except BadInput as error:
            return self._fall_back(error)
        self._embedder = embedder
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)
        return None

    def _fall_back(self, error: BadInput) -> None:
        self.warnings.append(f"{error} Skills are matched by their words.")
        self._build(LEXICAL)


def open_bank(tree: Path | None, *, remote: bool, without: Collection[str] = ()) -> Bank:
    skills, warnings = list_skills(tree, starter=True)
    try:
        embedder = chosen_embedder(remote=remote)
    except BadInput as error:
        embedder = LEXICAL
        warnings.append(f"{error} Skills are matched by their words.")
    bank = Bank([skill for skill in skills if skill.name not in without], embedder)
    bank.warnings += warnings
    return bank


def _tiers(project: str, bug_class: str) -> list[tuple[Tier, str]]:
    named: list[tuple[Tier, str]] = [("same project", project), ("same bug class", bug_class)]
    return [*(pair for pair in named if pair[1]), ("similar text", "")]


def _merit(hit: Hit) -> float:
    return SIMILARITY_SHARE * hit.similarity + (1 - SIMILARITY_SHARE) * hit.quality


def _merged(skills: Sequence[Skill]) -> tuple[list[Skill], list[float]]:
    """The best of each set of duplicates, with a quality that follows what the experiences say of any of them."""
    helped = _mentions(skills, "helped")
    misled = _mentions(skills, "misled")
    alike: dict[bytes, list[Skill]] = defaultdict(list)
    for skill in skills:
        alike[skill.gist].append(skill)
    best = []
    quality = []
    for group in alike.values():
        best.append(max(group, key=lambda one: one.header.quality))
        names = {one.name for one in group}
        good = sum(helped[name] for name in names)
        bad = sum(misled[name] for name in names)
        quality.append((PRIOR_USES * best[-1].header.quality + good) / (PRIOR_USES + good + bad))
    return best, quality


def _mentions(skills: Sequence[Skill], key: str) -> Counter[str]:
    return Counter(name for skill in skills for name in skill.names(key))


def _cached(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """By the text, so that a hand edit is embedded anew. The cache is derived, and may be lost at any time."""
    path = cache_folder() / f"vectors-{_digest(embedder.name).hex()}"
    known: dict[bytes, bytes] = {}
    with contextlib.suppress(OSError, msgspec.DecodeError):
        known = msgspec.msgpack.decode(path.read_bytes(), type=dict[bytes, bytes])
    keys = [_digest(text) for text in texts]
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
        known |= {key: row.tobytes() for key, row in zip(missing, embedder.embed([*missing.values()]), strict=True)}
        with contextlib.suppress(OSError):
            rewrite({path: msgspec.msgpack.encode({key: known[key] for key in keys})})
            trim_cache(keep=path)
    if len({len(known[key]) for key in keys}) > 1:
        path.unlink(missing_ok=True)
        raise BadInput("The embedding model has changed its size.")
    return np.frombuffer(b"".join(known[key] for key in keys), np.float32).reshape(len(keys), -1)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()
