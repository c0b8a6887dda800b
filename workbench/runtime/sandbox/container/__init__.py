"""`--sandbox docker`: one container for a session, which shares no folder with this machine."""
