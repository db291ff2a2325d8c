# After the candidates for Apertus 2: punctuation and line breaks apart, then parity.
corpus:
  - path: ../data/docs.jsonl
    group_by: lang
  - path: ../data/*.txt  # stands for code, which has no parallel text and so takes no turns
    name: code
normalizer: NFC
split:
  digits: 1
  case: true
  word_prefix: space
  newlines: apart
  max_run: 16
vocab_size: 200064
parity:
  after: 100000  # ordinary merges, which serve code too
  text:
    - path: ../data/parallel.jsonl  # the same content in every language
      group_by: lang
output: ../out/apertus
