"""Runs when Python starts on a host. It makes a worker call the tests in the middle of merging.

Counting and summing can be caught at a request to the bucket, but merging makes none.
"""

import itertools
import os
import sys
from importlib.machinery import PathFinder

ROUND = 5


def announcing(ask):
    def ask_and_announce(self, key, request):
        from contextlib import suppress
        from urllib.error import HTTPError
        from urllib.request import urlopen

        if next(self.__dict__.setdefault("rounds", itertools.count())) == ROUND:
            with suppress(HTTPError):  # The store refuses it, unless a test answers first.
                urlopen(f"{os.environ['AWS_ENDPOINT_URL']}/merging").close()
        return ask(self, key, request)

    return ask_and_announce


class Finder:
    def find_spec(self, name, path, target=None):
        if name != "isotok.engine.ray.actors":
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_wrap(module):
            load(module)
            module._Actor.ask = announcing(module._Actor.ask)

        spec.loader.exec_module = load_and_wrap
        return spec


sys.meta_path.insert(0, Finder())
