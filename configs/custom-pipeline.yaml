# A pipeline of your own, with no preset: lower-cased BPE that marks the ends of words.
corpus: ../data
model: bpe
normalizer: [{type: NFKC}, {type: Lowercase}]
pre_tokenizer: [{type: Whitespace}, {type: Digits, individual_digits: true}]
end_of_word_suffix: "</w>"
# Whitespace drops the spacing, so decoding puts one space between words. Stating this accepts that.
decoder: {type: BPEDecoder, suffix: "</w>"}
special_tokens: ["<unk>", "<s>", "</s>"]
roles: {unk: "<unk>", bos: "<s>", eos: "</s>"}
post_processor: {type: TemplateProcessing, single: "<s> $A </s>", pair: "<s> $A </s> $B </s>"}
vocab_size: 16000
output: ../out/custom-pipeline
