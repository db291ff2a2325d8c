# GPT-2 with 2,000 more tokens for Hindi. Old ids stay, and ASCII text encodes as before.
corpus: ../data
extend:
  base: openai-community/gpt2  # or a tokenizer.json, or its folder
  add: 2000
  scripts: [Devanagari]
  split: marks  # GPT-2's own split cuts a word at every vowel sign
output: ../out/extend
