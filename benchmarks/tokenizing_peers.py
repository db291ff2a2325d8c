"""Tokenize a folder of JSON Lines with one peer, and print how many tokens the documents have.

python -m benchmarks.tokenizing_peers PEER TOKENIZER_JSON CORPUS_DIR OUTPUT_DIR
"""

import os
import sys
from pathlib import Path


def with_gigatoken(tokenizer: str, corpus: str, output: str) -> int:
    """It only fills memory."""
    import awkward
    import gigatoken

    source = gigatoken.JsonlFileSource(sorted(Path(corpus).glob("*.jsonl")))
    ids = gigatoken.Tokenizer.from_json(Path(tokenizer).read_bytes()).encode_files(source)
    return int(awkward.to_numpy(awkward.num(ids)).sum())


def with_datatrove(tokenizer: str, corpus: str, output: str) -> int:
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.tokens import DocumentTokenizer

    writer = DocumentTokenizer(output, tokenizer, shuffle_documents=False, batch_size=1000)
    cores = len(os.sched_getaffinity(0))
    LocalPipelineExecutor([JsonlReader(corpus), writer], cores, logging_dir=f"{output}/logs").run()
    return sum(path.stat().st_size for path in Path(output).glob("*.ds")) // 2


PEERS = {"gigatoken": with_gigatoken, "datatrove": with_datatrove}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](*sys.argv[2:]))
