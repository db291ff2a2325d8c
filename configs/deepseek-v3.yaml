# Byte-level BPE with the three splits of DeepSeek-V3: digits, Chinese and Japanese, the rest.
corpus: ../data
preset: deepseek-v3
vocab_size: 128000
output: ../out/deepseek-v3
