"""Where a long document may be cut when several tokenizers read it in one pass."""

from collections.abc import Iterable

from isotok.text import Pipeline, ReadingPipeline

_MOST_ROUNDS = 200
"""The tries to find a cut that all pipelines accept. Without a cut, more text is held at once."""


def cutting_for(pipelines: Iterable[Pipeline]) -> ReadingPipeline:
    """A pipeline to read with, whose cuts change no word for any of `pipelines`."""
    distinct = list({pipeline.fingerprint: pipeline for pipeline in pipelines}.values())
    return distinct[0] if len(distinct) == 1 else _SharedCuts(distinct)


class _SharedCuts:
    def __init__(self, pipelines: list[Pipeline]) -> None:
        self._pipelines = pipelines
        self.cut_context = Pipeline.cut_context
        self.fingerprint = pipelines[0].fingerprint

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        for _ in range(_MOST_ROUNDS):
            proposed = start
            for pipeline in self._pipelines:
                if (cut := pipeline.find_cut(buffer, start, stop)) is None:
                    return None
                start = cut
            if start == proposed:
                return start
        return None
