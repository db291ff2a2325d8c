"""The Ray executor: starting Ray or attaching to it, and running tasks and actors on it."""
