# The same vocabulary, ids and merges as BpeTrainer in tokenizers 0.23 gives for these files.
corpus: ../data/*.txt
preset: gpt2
compat: huggingface
min_frequency: 2
vocab_size: 32768
output: ../out/huggingface
