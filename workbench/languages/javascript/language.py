"""JavaScript: its dialect and its builder."""

from workbench.code.dialects.javascript import JavaScript
from workbench.languages.javascript.build import NodeBuilder
from workbench.languages.managed.language import Managed

LANGUAGE = Managed(JavaScript(), NodeBuilder)
