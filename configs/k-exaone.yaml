# After K-EXAONE: single digits, and superwords of letters and single spaces only.
corpus: ../data
split: k-exaone  # with `span: letters`, the one split with superwords that llama.cpp runs
vocab_size: 150000
superwords:
  after: 120000
  span: letters
output: ../out/k-exaone
