# Byte-level BPE with the split of Qwen2: NFC first, and one digit to a token.
corpus: ../data
preset: qwen2
vocab_size: 151646
output: ../out/qwen2
