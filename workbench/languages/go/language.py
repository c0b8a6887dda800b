"""Go: its dialect and its builder."""

from workbench.code.dialects.go import Go
from workbench.languages.go.build import GoBuilder
from workbench.languages.managed.language import Managed

LANGUAGE = Managed(Go(), GoBuilder)
