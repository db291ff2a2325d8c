# Each merge serves the language whose parallel text takes the most tokens.
corpus:
  - path: ../data/docs.jsonl
    group_by: lang
vocab_size: 65536
parity:
  text:
    - path: ../data/parallel.jsonl  # the same content in every language
      group_by: lang
output: ../out/parity
