# The last fifth of the tokens may span up to four words.
corpus: ../data
vocab_size: 65536
superwords:
  after: 52000
  max_words: 4
  span: letters  # words joined by single spaces, and no punctuation
output: ../out/superwords
