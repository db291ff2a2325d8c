# Digits in threes from the right, as in Trinity and Tiny Aya: 1234567 is 1, 234 and 567.
corpus: ../data
split:
  digits: 3
  digits_from: right
required_tokens:
  - digits: 3   # 0 to 9, 00 to 99, and 000 to 999
  - spaces: 16  # every depth of indentation
vocab_size: 200000
output: ../out/right-digits
