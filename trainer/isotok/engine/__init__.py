"""Where tasks run: on threads, on an embedded Ray, or on a Ray cluster."""

from isotok.engine.choice import open_executor
from isotok.engine.executor import Executor

__all__ = ["Executor", "open_executor"]
