# Byte-level BPE with the split of GPT-2.
corpus: ../data
preset: gpt2
vocab_size: 50257
output: ../out/gpt2
