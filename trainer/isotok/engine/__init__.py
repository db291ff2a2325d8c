"""Where tasks run: on threads, on an embedded Ray, or on a Ray cluster."""

from isotok.engine.choice import open_executor
from isotok.engine.executor import Executor
from isotok.stopping import interruptible

__all__ = ["Executor", "interruptible", "open_executor"]
