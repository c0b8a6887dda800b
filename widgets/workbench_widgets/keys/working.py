"""Keys that work on a repair."""

from workbench_widgets.keys.key import Key

REPAIR = (
    Key("step", "space", "Take one step"),
    Key("run_on", "r", "Run on, to the end or to a pause"),
    Key("approve", "a", "Approve the stage on show and run the next"),
    Key("cancel", "escape", "Cancel the work in hand, or leave a zoom or search"),
    Key("pause", "b", "Set or clear a pause after a stage"),
    Key("correct", "c", "Correct: list what you can tell each stage"),
    Key("pick", "p", "Pick the function, RepairSpec, patch or skill under the cursor"),
    Key("edit", "e", "Edit what is under the cursor"),
    Key("drop", "x", "Prune, reject or drop what is under the cursor"),
    Key("undo", "z", "Undo"),
    Key("redo", "Z,ctrl+r", "Redo"),
    Key("live_look", "d", "Live look: both inputs under gdb, at the selected line"),
    Key("apply", "A", "Apply the patch to your tree or a new branch"),
    Key("hand_over", "w", "Write the hand-over: patch, test and reports"),
    Key("model", "m", "Read what was sent to the model and its answers, or set one up"),
    Key("steer", "i", "Step in: edit the model's next call, answer it, or tell it something"),
    Key("library", "S", "Browse all skills"),
    Key("share", "P", "Share the session: invite, hand over, revoke, see suggestions"),
    Key("note", "t", "Pin a note to the line, value or stage on show"),
    Key("follow", "f", "Follow the driver, or the work, again"),
)
LIVE = (
    Key("live_next", "space", "Step both runs over one line"),
    Key("live_into", "s", "Step both runs into a call"),
    Key("live_evaluate", "e", "Evaluate an expression in both runs"),
    Key("live_writer", "w", "Ask who last wrote the value under the cursor"),
)
FORMS = (Key("editor", "ctrl+o", "Edit the field in $EDITOR"),)
