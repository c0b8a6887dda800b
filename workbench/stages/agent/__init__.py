"""The agent: with a model, it leads the repair through the same experiments and gates as anyone."""

from workbench.stages.agent.errands import answered, marked, with_mended_commands
from workbench.stages.agent.loop import interrupted
from workbench.stages.agent.turns import due, with_edited_call

__all__ = ["answered", "due", "interrupted", "marked", "with_edited_call", "with_mended_commands"]
