# One count and one run of merges for three sizes, written to out/sizes/4096 and so on.
corpus: ../data
vocab_size: [4096, 32768, 131072]
output: ../out/sizes
