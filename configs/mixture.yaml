# Two sources with set shares. Small languages are raised, copies count once, and 1% of the
# documents is held out and evaluated at the end.
corpus:
  - name: web
    path: ../data/*.jsonl
    group_by: lang
    balance: {temperature: 3}
    share: 0.7
  - name: books
    path: ../data/*.txt
    unit: paragraph
    share: 0.3
deduplicate: true
holdout: 0.01
vocab_size: 65536
output: ../out/mixture
