# DNA, one sequence to a line. Decoding gives back exactly what was encoded.
corpus: ../data
model: bpe
# Runs of bases, of a bounded length. All else, such as N and line ends, is kept between them.
pre_tokenizer: {type: Split, pattern: {Regex: '[ACGT]{1,256}'}}
initial_alphabet: ACGTN
byte_fallback: true  # for letters that the corpus lacks, such as the ambiguity codes
special_tokens: ["<unk>", "<pad>", "<mask>"]
roles: {unk: "<unk>", pad: "<pad>", mask: "<mask>"}
vocab_size: 4096
output: ../out/dna
