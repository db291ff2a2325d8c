"""`min_documents`: learn more tokens than are wanted, and drop those that few documents use.

A word table has no documents in it, so they are counted by encoding the corpus. This works with
any learner. Dropping a token changes how its neighbours are cut, so the last pass always encodes
with exactly the vocabulary that is returned.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from isotok.common.frozen import frozen_value
from isotok.config import Recipe
from isotok.dataset import Dataset, Mixture
from isotok.evaluate.document_counts import count_documents, rare_tokens
from isotok.models import Options, Vocabulary, alphabet
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph
from isotok.training.building import assemble
from isotok.training.numbering import Numbering

TOKENS_PER_SPARE = 16
GROWTH = 4
"""The factor by which the spare tokens grow when too few tokens pass."""

Learn = Callable[[Options], list[Vocabulary]]


@frozen_value
class MinDocuments:
    """Keeps the tokens that at least `least` documents of the dataset use."""

    least: int
    recipe: Recipe
    dataset: Dataset
    mixture: Mixture

    def learn(self, learn: Learn, options: Options) -> list[Vocabulary]:
        """One vocabulary for each size, the same as if it were the only one."""
        given = len(options.given_tokens)
        spares = [max(size - given, 0) // TOKENS_PER_SPARE + 1 for size in options.sizes]
        larger = learn(replace(options, sizes=tuple(map(int.__add__, options.sizes, spares))))
        vocabularies = []
        for size, spare, candidates in zip(options.sizes, spares, larger, strict=True):
            while True:
                is_all = given + len(candidates.tokens) < size + spare
                if kept := self._choose(candidates, options, size, is_all):
                    break
                spare *= GROWTH
                [candidates] = learn(replace(options, sizes=(size + spare,)))
            vocabularies.append(kept)
        return vocabularies

    def _choose(
        self, candidates: Vocabulary, options: Options, size: int, is_all: bool
    ) -> Vocabulary | None:
        """Drop the rare candidates. Returns None if too few are left and more can be learned."""
        wanted, prefix = size - len(options.given_tokens), options.prefix
        if candidates.merges and self.recipe.format != "BPE":
            # An extension finds its tokens by merging, but only BPE needs a token's two halves.
            kept = self._choose(replace(candidates, merges=None), options, size, is_all)
            return kept and replace(kept, merges=candidates.merges)
        # The first pass tries the spare tokens too, so that no rare one replaces a dropped token.
        trial = candidates
        while True:
            tokenizer = self._tokenizer(trial)
            graph = TokenGraph.of(tokenizer.parsed)
            learned = {graph.ids[token] for token in trial.tokens if token not in trial.required}
            if graph.file.format != "WordLevel":
                learned.intersection_update(graph.learned)
            if not options.extension:
                alphabet.budget(options, size, len(trial.tokens) - len(learned))
            rare = self._rare(tokenizer, graph, learned, trial)
            if not rare and len(trial.tokens) <= wanted:
                return trial
            candidates = _without(candidates, rare, prefix)
            if len(candidates.tokens) < wanted and not is_all:
                return None
            trial = _without(candidates, candidates.tokens[wanted:], prefix)

    def _tokenizer(self, vocabulary: Vocabulary) -> Tokenizer:
        numbering = Numbering(self.recipe.given_tokens, vocabulary, self.recipe.base)
        return Tokenizer.from_files(assemble(self.recipe, numbering).to_files())

    def _rare(
        self, tokenizer: Tokenizer, graph: TokenGraph, learned: set[int], trial: Vocabulary
    ) -> list[str]:
        weightless = {group for group, factor in self.mixture.factors.items() if not factor}
        counts = count_documents(tokenizer, self.dataset, "Counting documents", weightless)
        ids, prefix = graph.ids, self.recipe.prefix
        parts = {ids[_joined(m, prefix)]: (ids[m[0]], ids[m[1]]) for m in trial.merges or ()}
        rare = rare_tokens(graph, learned, parts, counts.by_token, self.least)
        return [graph.tokens[id] for id in rare]


def _joined(merge: tuple[str, str], prefix: str) -> str:
    return merge[0] + merge[1].removeprefix(prefix)


def _without(vocabulary: Vocabulary, tokens: Collection[str], prefix: str) -> Vocabulary:
    """The vocabulary without these tokens, and without the tokens merged from them."""
    gone, merges, scores = set(tokens), vocabulary.merges, vocabulary.scores
    for merge in merges or ():
        if not gone.isdisjoint(merge):
            gone.add(_joined(merge, prefix))
    rows = [row for row, token in enumerate(vocabulary.tokens) if token not in gone]
    return replace(
        vocabulary,
        tokens=[vocabulary.tokens[row] for row in rows],
        merges=merges and [merge for merge in merges if _joined(merge, prefix) not in gone],
        scores=scores and [scores[row] for row in rows],
    )
