# SentencePiece-style BPE with byte fallback, and no space added before the text.
corpus: ../data
preset: gemma
vocab_size: 256000
output: ../out/gemma
