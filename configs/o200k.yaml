# Byte-level BPE with the split of GPT-4o, which also cuts camelCase.
corpus: ../data
preset: o200k
vocab_size: 200000
output: ../out/o200k
