"""All that touches Ray: starting it, attaching to it, and running tasks and jobs on it."""
