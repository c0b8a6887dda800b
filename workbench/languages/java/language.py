"""Java: its dialect and its builder."""

from workbench.code.dialects.java import Java
from workbench.languages.java.build import JavaBuilder
from workbench.languages.managed.language import Managed

LANGUAGE = Managed(Java(), JavaBuilder)
