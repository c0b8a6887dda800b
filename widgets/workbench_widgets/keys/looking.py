"""Keys that move about and show things, and those of a workshop."""

from workbench_widgets.keys.key import Key

PANES = (
    Key("show_story", "0", "The story of the bug"),
    Key("show_chain", "1", "Call chain"),
    Key("show_source", "2", "Source"),
    Key("show_values", "3", "Values"),
    Key("show_spec", "4", "RepairSpec"),
    Key("show_patch", "5", "Patch"),
    Key("show_skills", "6", "Skills"),
    Key("show_log", "7", "Log of steps and commands"),
    Key("notes", "M", "List the notes: go to one, or put it into the report"),
    Key("next_pane", "tab", "Next pane"),
    Key("previous_pane", "shift+tab", "Previous pane"),
    Key("zoom", "+", "Zoom the pane"),
    Key("view", "v", "Show the pane's next view"),
    Key("previous_site", "<", "Previous probe site"),
    Key("next_site", ">", "Next probe site"),
    Key("previous_hit", "[", "Earlier hit of the probe"),
    Key("next_hit", "]", "Later hit of the probe"),
)
MOVING = (
    Key("down", "j,down", "Down"),
    Key("up", "k,up", "Up"),
    Key("left", "h,left", "Scroll left"),
    Key("right", "l,right", "Scroll right"),
    Key("half_down", "pagedown,ctrl+d", "Half a page down"),
    Key("half_up", "pageup,ctrl+u", "Half a page up"),
    Key("top", "g,home", "First row"),
    Key("bottom", "G,end", "Last row"),
    Key("open", "enter", "Unfold, fold or open the row"),
    Key("search", "/", "Search the pane"),
    Key("next_match", "n", "Next match"),
    Key("previous_match", "N", "Previous match"),
    Key("copy", "y", "Copy the row, command or patch"),
)
LESSON = (
    Key("answer", "a,space", "Answer the question, or go on to the next lesson"),
    Key("hint", "H", "Show one more hint"),
    Key("read", "L", "Read the lesson's text"),
    Key("handed", "t", "Take the lesson that the instructor has handed out"),
    Key("lesson_cancel", "escape", "Cancel the work in hand, or leave a zoom"),
)
CLASS = (
    Key("invitation", "i", "Show how to join"),
    Key("visit", "J", "Join the learner's session, live"),
    Key("hand_out", "H", "Hand a lesson to the class"),
    Key("results", "w", "Write the results as CSV"),
)
ANYWHERE = (
    Key("help", "?", "Help for the pane"),
    Key("command_palette", "ctrl+p", "Command palette, and themes"),
    Key("quit", "q,ctrl+c", "Quit; the session is kept"),
)
