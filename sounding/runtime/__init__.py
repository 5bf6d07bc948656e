"""The graph's state, and what a node works through."""
