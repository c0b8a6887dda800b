"""pytest rewrites the asserts of every installed plug-in. That takes seconds, and in a sandbox it cannot be kept."""

import importlib
import sys


def leave_plugins_alone() -> None:
    """Under pytest. The tests' own asserts are still rewritten, and there is no option for that alone."""
    words = getattr(sys, "orig_argv", sys.argv)
    if not any(word.rpartition("/")[2] == "pytest" for word in words[1:3]):
        return
    try:
        config = importlib.import_module("_pytest.config")
    except ImportError:  # the command will say so itself
        return
    config.Config._mark_plugins_for_rewrite = lambda *_, **__: None
