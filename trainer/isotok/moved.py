"""Keeps released names importable after their module has moved, because pickles hold them."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "config.existing.finding.HubName": "isotok.tokenizer_file.locating.HubName",
    "engine.job_server.JobStatus": "isotok.jobs.jobs_api.JobStatus",
}
"""Each released name, within this package, and where it is now."""


class MovedModules:
    """An import hook, asked last, that stands in for the modules of `MOVED` that are gone."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if any(f"isotok.{old}".startswith(f"{name}.") for old in MOVED):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for old, new in MOVED.items():
            old_home, _, old_name = f"isotok.{old}".rpartition(".")
            if old_home == module.__name__:
                home, _, name = new.rpartition(".")
                setattr(module, old_name, getattr(import_module(home), name))
