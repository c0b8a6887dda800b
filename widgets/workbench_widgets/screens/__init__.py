"""The full screens: home, set-up, a session and the debugger."""
