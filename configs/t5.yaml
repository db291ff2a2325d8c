# Unigram on NFKC text. The last 100 ids are the sentinels <extra_id_99> to <extra_id_0>.
corpus: ../data
preset: t5
vocab_size: 32100
character_coverage: 0.9995
output: ../out/t5
