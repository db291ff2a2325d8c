# WordPiece on lower-cased text without accents.
corpus: ../data
preset: bert
vocab_size: 30522
limit_alphabet: 1000
output: ../out/bert
