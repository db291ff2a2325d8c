"""What transformers does with a folder, in terms that do not depend on the vocabulary.

A script, so that it runs under either version: it reads folders from stdin and prints JSON.
"""

import json
import sys
from itertools import groupby

import transformers

SHORT, LONG = "a the", "the end . it is , and so on and so on in the end"
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]
TEXTS = [LONG, " Two  spaces,  12345 digits\nand Привет"]
SETTINGS = (
    "special_tokens_map", "padding_side", "truncation_side", "model_max_length",
    "model_input_names", "clean_up_tokenization_spaces", "split_special_tokens", "chat_template",
)  # fmt: skip


def outlines(tokenizer, *texts, **options):
    """Each row's added tokens and masks, with one entry for a run of ordinary tokens or pads."""
    batch = tokenizer(*texts, return_special_tokens_mask=True, **options)
    added = {id: str(token) for id, token in tokenizer.added_tokens_decoder.items()}
    columns = {**batch, "input_ids": [list(map(added.get, ids)) for ids in batch["input_ids"]]}
    rows = (zip(*row, strict=True) for row in zip(*columns.values(), strict=True))
    return [list(columns), *([entry for entry, _ in groupby(row)] for row in rows)]


def describe(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    backend = tokenizer.backend_tokenizer
    normalizes = backend.normalizer is not None
    facts = {name: getattr(tokenizer, name) for name in SETTINGS}
    facts["truncation"], facts["padding"] = backend.truncation, backend.padding
    if backend.padding:
        facts["padding"]["pad_id"] = backend.id_to_token(backend.padding["pad_id"])
    facts["unknown key"] = tokenizer.init_kwargs.get("a_key_of_the_future")
    facts["special"] = sorted(tokenizer.convert_ids_to_tokens(tokenizer.all_special_ids))
    facts["added"] = sorted(
        (t.content, t.special, t.lstrip, t.rstrip, t.single_word, t.normalized and normalizes)
        for t in tokenizer.added_tokens_decoder.values()
    )
    facts["single"] = outlines(tokenizer, [SHORT, ""])
    facts["pair"] = outlines(tokenizer, [SHORT], [LONG])
    marked = f"{SHORT} {tokenizer.all_special_tokens[-1]} {SHORT}"
    facts["special in text"] = outlines(tokenizer, [marked])
    if tokenizer.pad_token:
        facts["padded"] = outlines(tokenizer, [SHORT, LONG], padding=True)
    cut = tokenizer(LONG, truncation=True, max_length=8)["input_ids"]
    facts["cut"] = len(cut), tokenizer.decode(cut, skip_special_tokens=True).startswith("the")
    for skip in (False, True):
        pair = tokenizer.encode(marked, LONG)
        facts[f"decoded, skip={skip}"] = tokenizer.decode(pair, skip_special_tokens=skip)
    if tokenizer.chat_template:
        facts["chat"] = tokenizer.apply_chat_template(CHAT, tokenize=False)
    ids = [tokenizer.encode(text, add_special_tokens=False) for text in TEXTS]
    if hasattr(tokenizer, "set_prefix_tokens"):
        tokenizer.set_prefix_tokens(language="german", task="transcribe")
        facts["prefix"] = outlines(tokenizer, [SHORT]), tokenizer.normalize("The colour")
    return {"facts": facts, "size": len(tokenizer), "ids": ids}


def attempt(folder):
    try:
        return describe(folder)
    except Exception as error:
        return {"error": repr(error)}


if __name__ == "__main__":
    described = {folder: attempt(folder) for folder in json.load(sys.stdin)}
    json.dump([transformers.__version__, described], sys.stdout, default=str)
