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
    Key("open_code", "o", "Open the code, to read it and write your own fix"),
    Key("try_input", "T", "Try an input on the original and on each patch"),
    Key("live_look", "d", "Debug both inputs, from the selected line"),
    Key("attempts", "C", "Compare the attempts at a patch"),
    Key("since", "H", "History: find the commit that brought the failure in"),
    Key("apply", "A", "Commit the patch with a test, or apply it to your tree"),
    Key("hand_over", "w", "Write the hand-over: patch, test and reports"),
    Key("model", "m", "Read what was sent to the model and its answers, or set one up"),
    Key("steer", "i", "Step in: edit the model's next call, answer it, or tell it something"),
    Key("library", "S", "Browse all skills"),
    Key("share", "P", "Share the session: invite, hand over, revoke, see suggestions"),
    Key("note", "t", "Pin a note to the line, value or stage on show"),
    Key("follow", "f", "Follow the driver, or the work, again"),
)
NEXT_PART = Key("next_part", "tab", "Next pane")
CODE = (
    Key("code_edit", "e,i", "Edit the file here"),
    Key("code_editor", "E", "Edit the file in $EDITOR"),
    Key("code_shell", "!", "Start a shell in the work tree"),
    Key("code_file", "f", "Open a file, or begin a new one"),
    Key("code_search", "s", "Search every file"),
    Key("code_callers", "c", "List the callers of this function or macro"),
    Key("code_back", "b,backspace", "Go back to where you jumped from"),
    Key("code_try", "T", "Try an input"),
    Key("code_debug", "d", "Debug your edit, from this line"),
    Key("code_attempts", "C", "Compare the attempts"),
    Key("code_commit", "A", "Commit the patch, or apply it"),
    NEXT_PART,
)
EDITING = (Key("save", "ctrl+s", "Save the file and judge it; or make the commit"),)
TRIAL = (
    Key("trial_type", "e", "Type an input, or name a file"),
    Key("trial_pick", "i", "Pick a known input"),
    Key("trial_next", "tab", "Select the next column"),
    Key("trial_previous", "shift+tab", "Select the previous column"),
    Key("trial_pin", "p", "Pin the selected result as the right one"),
    Key("trial_debug", "d", "Open the selected run in the debugger"),
)
ATTEMPTS = (
    Key("attempt_mark", "space", "Compare the others with this one"),
    Key("attempt_use", "p", "Use this one, and judge it again"),
    Key("attempt_edit", "e", "Go on editing from this one"),
    Key("attempt_try", "T", "Try an input on it"),
    NEXT_PART,
)
LIVE = (
    Key("live_next", "space", "Step both runs over one line"),
    Key("live_into", "s", "Step into a call"),
    Key("live_out", "f", "Finish the selected function"),
    Key("live_continue", "c", "Continue to a break; once the run is over, start it again"),
    Key("live_until", "u", "Run to the line under the source's cursor"),
    Key("live_break", "b", "Set or clear a break at that line"),
    Key("live_condition", "B", "Set a break with a condition, or in another file"),
    Key("live_caller", "]", "Select the caller's frame"),
    Key("live_callee", "[", "Select the callee's frame"),
    Key("live_evaluate", "e", "Evaluate an expression in both runs"),
    Key("live_writer", "w", "Rewind to the write that gave the value under the cursor"),
    Key("live_back", "z", "Take back the last move"),
    Key("live_prompt", ":", "Type at gdb's or pdb's own prompt"),
    Key("live_program", "v", "Switch between the original and a patched program"),
    NEXT_PART,
)
FORMS = (Key("editor", "ctrl+o", "Edit the field in $EDITOR"),)
