# A broad tokenizer, to shrink afterwards for the text that one model will see:
#   isotok prune out/broad --to 8192 --data data/docs.jsonl -o out/narrow
corpus: ../data
vocab_size: 65536
on_shortfall: warn  # any size above the one to prune to will do
output: ../out/broad
