# A new vocabulary for an existing model's pipeline, special tokens and template.
corpus: ../data
like: FacebookAI/roberta-base  # or a tokenizer.json, or its folder
vocab_size: 50265
output: ../out/like
