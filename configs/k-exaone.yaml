# After K-EXAONE: single digits, and superwords of letters and single spaces only.
corpus: ../data
split:
  digits: 1
vocab_size: 150000
superwords:
  after: 120000
  span: letters
output: ../out/k-exaone
