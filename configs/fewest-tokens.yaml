# A byte-level Unigram file whose tokens are chosen to make the text as short as they can.
# tokenizers 1.0 refuses Unigram at byte level. For that, choose `preset: llama2`.
corpus: ../data
preset: multilingual
model: unigram
objective: fewest_tokens
vocab_size: 32768
output: ../out/fewest-tokens
