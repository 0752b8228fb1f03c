"""Following one student over time: the trace, and the recursion that it shares with the fit."""
