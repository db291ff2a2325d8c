# WordPiece that keeps case and accents.
corpus: ../data
preset: bert-cased
vocab_size: 28996
limit_alphabet: 1000
output: ../out/bert-cased
