"""Python: its dialect and its builder."""

from workbench.code.dialects.python import Python
from workbench.languages.managed.language import Managed
from workbench.languages.python.build import PythonBuilder

LANGUAGE = Managed(Python(), PythonBuilder)
