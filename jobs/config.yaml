# A config for a cluster: everything that the nodes read or write is in a bucket.
corpus: s3://my-bucket/corpus/
vocab_size: 32768
max_distinct_words: 25000000
run:
  work_dir: s3://my-bucket/work/
output: s3://my-bucket/tokenizer/
