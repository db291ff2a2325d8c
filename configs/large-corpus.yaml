# Counting stays inside the budget by spilling to disk, and a rerun does only what is left.
corpus: ../data
vocab_size: 131072
min_word_count: 2  # most distinct words occur once, and learning must hold all that are kept
run:
  memory: 8GB
  work_dir: ../out/large-corpus-work
output: ../out/large-corpus
