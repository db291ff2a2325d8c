# Byte-level BPE with the split of Llama 3, and spare special tokens for later use.
corpus: ../data
preset: llama3
vocab_size: 128256
reserved_tokens: 254
output: ../out/llama3
