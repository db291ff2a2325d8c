"""Translates a normalizer and a pre-tokenizer into SentencePiece's few settings."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass, replace

from isotok.formats import requirements
from isotok.formats.requirements import Refusal, names
from isotok.formats.sentencepiece import rules
from isotok.formats.sentencepiece.charsmap import compile_charsmap
from isotok.formats.sentencepiece.spacing import APPEND, BYTE_SPLIT, MARK, TRIM, Spacing
from isotok.formats.split_meaning import same_pattern
from isotok.text.specs import Spec
from isotok.tokenizer_file import TokenizerFile


@dataclass
class Settings:
    """SentencePiece's settings for a pipeline. `of` fills them in, one step at a time."""

    spacing: Spacing
    form: Spec | None = None
    """The Unicode normalizer."""
    escapes: bool = False
    collapses: bool = False
    trims: bool = False
    strips_right: bool = False
    splits_at_whitespace: bool = False
    splits_words: bool = False
    spares_leading_space: bool = False
    """Metaspace adds no second space to a text that starts with one, but SentencePiece does."""
    is_exact_map: bool = False
    """Whether `Precompiled` stands among the steps that make it act as in SentencePiece."""

    @classmethod
    def of(cls, tokenizer: TokenizerFile) -> Settings:
        requirements.require_no_affixes(tokenizer)
        normalizers, symbols = rules.without_helpers(tokenizer.normalizers)
        self = cls(Spacing(symbols=symbols), is_exact_map=normalizers != tokenizer.normalizers)
        steps = (*normalizers, *tokenizer.pre_tokenizers)
        if not (all(self._read(step, tokenizer) for step in steps) and self._finish()):
            raise Refusal(
                f"it cannot run this normalizer ({names(tokenizer.normalizers)}) and pre_tokenizer "
                f"({names(tokenizer.pre_tokenizers)}). Use those of the llama2, gemma or t5 preset."
            )
        return self

    @property
    def has_charsmap(self) -> bool:
        if self.form and self.form["type"] == "Precompiled":
            return bool(self.form["precompiled_charsmap"])
        return bool(self.form or self.splits_at_whitespace)

    def charsmap(self) -> bytes:
        if not self.has_charsmap:
            return b""
        if self.form and self.form["type"] == "Precompiled":
            return base64.b64decode(self.form["precompiled_charsmap"])
        return compile_charsmap(self.form["type"] if self.form else None, self.splits_at_whitespace)

    def _read(self, step: Spec, tokenizer: TokenizerFile) -> bool:
        """Apply one step to the settings. False if SentencePiece cannot do it at this point."""
        spacing = self.spacing
        has_plain_spaces = not (self.escapes or spacing.adds_space)
        is_whole = not (self.splits_at_whitespace or self.splits_words)
        match step:
            case {"type": "NFC" | "NFKC" | "Precompiled"} if not self.form:
                self.form = step
                return not (self.escapes or self.collapses or self.trims or self.strips_right)
            case {"type": "Prepend", "prepend": text} if not spacing.adds_space:
                self.spacing = replace(spacing, adds_space=True)
                return text == MARK or (text == " " and not self.escapes)
            case {"type": "Replace"} if step == APPEND and not spacing.adds_space:
                self.spacing = replace(spacing, adds_space=True, space_is_suffix=True)
            case {"type": "Replace"} if step == TRIM and has_plain_spaces:
                self.trims = True
                return self.collapses
            case {"type": "Replace", "pattern": pattern, "content": " " | "▁" as content}:
                if same_pattern(pattern, " "):
                    self.escapes |= content == MARK
                    return True
                self.collapses = True
                return has_plain_spaces and any(same_pattern(pattern, p) for p in (" {2,}", " +"))
            case {"type": "Strip", "strip_right": True} if has_plain_spaces:
                self.strips_right = True
            case {"type": "WhitespaceSplit"} if has_plain_spaces and is_whole:
                self.splits_at_whitespace = True
            case {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme}:
                self.escapes, self.splits_words = True, self.splits_words or step["split"]
                if scheme == "never":
                    return not self.splits_at_whitespace
                if spacing.symbols or spacing.space_is_suffix:
                    return False
                self.spares_leading_space |= not spacing.adds_space
                self.spacing = replace(spacing, adds_space=True)
                return scheme == "always" or not self.splits_at_whitespace
            case {"type": "Split", "pattern": pattern, "invert": False} if self.escapes:
                # Gemma's file splits at spaces when none is left.
                if step == BYTE_SPLIT or same_pattern(pattern, " "):
                    return True
                symbols = re.findall(r"(?:\\.|[^|])+", pattern.get("Regex", ""), re.DOTALL)
                found = sorted(re.sub(r"\\(.)", r"\1", symbol) for symbol in symbols)
                self.spacing = replace(spacing, symbols=tuple(found))
                looks_up = tokenizer.model.get("ignore_merges") and tokenizer.ids.keys() >= {*found}
                return bool(is_whole and looks_up) and step == self.spacing.symbol_split()
            case _:
                return False
        return True

    def _finish(self) -> bool:
        # transformers converts `remove_extra_whitespaces` to these steps, after a character map.
        is_converted = self.strips_right and self.collapses and self.spares_leading_space
        if is_converted and self.form and self.form["type"] == "Precompiled":
            self.splits_at_whitespace = True
        removes = self.splits_at_whitespace or (self.trims and not self.strips_right)
        self.spacing = replace(self.spacing, removes_extra_spaces=removes)
        self.spares_leading_space &= not removes
        return self.escapes and (removes or not (self.collapses or self.strips_right))
