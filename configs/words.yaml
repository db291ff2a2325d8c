# One token for each common word, and [UNK] for the rest.
corpus: ../data
preset: words
vocab_size: 50000
min_frequency: 2
output: ../out/words
