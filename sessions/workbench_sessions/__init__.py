"""Sessions: a journal of steps, and the state that it folds into."""
