# Counting stays inside the budget by spilling to disk, and a rerun does only what is left.
corpus: ../data
vocab_size: 131072
max_distinct_words: 25000000  # learning holds every word that is kept; this sample fits in 8 GB
run:
  memory: 8GB
  work_dir: ../out/large-corpus-work
output: ../out/large-corpus
