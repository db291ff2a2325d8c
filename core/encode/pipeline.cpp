#include "encode/pipeline.hpp"

namespace isotok::encode {
namespace {

constexpr int32_t kPlain = -1;

// The parts that the steps so far have split the documents into. No piece is empty.
class Pieces {
 public:
  Pieces(Strings documents, bool continues)
      : offsets_(documents.offsets, documents.offsets + documents.size + 1),
        data_(documents.data),
        ids_(documents.size, kPlain),
        rows_(documents.size),
        continues_(continues),
        is_open_(continues) {
    for (size_t row = 0; row < documents.size; ++row) rows_[row] = row;
    drop_empty();
  }

  Strings texts() const { return {offsets_.data(), data_, ids_.size()}; }
  std::span<const int32_t> ids() const { return ids_; }

  // The index of each document's first piece, followed by the number of pieces.
  std::vector<int64_t> first(size_t documents) const {
    std::vector<int64_t> first(documents + 1);
    for (const int64_t row : rows_) ++first[row + 1];
    for (size_t row = 0; row < documents; ++row) first[row + 1] += first[row];
    return first;
  }

  void find_tokens(const Step& step, std::span<const int32_t> added_ids) {
    auto [offsets, tokens, parents] =
        step.tokens->split(texts(), exempt(Scope::kEveryPiece), step.parse_special);
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i] >= std::ssize(added_ids)) throw std::out_of_range("a token has no id");
      tokens[i] = tokens[i] == kPlain ? ids_[parents[i]] : added_ids[tokens[i]];
      parents[i] = rows_[parents[i]];
    }
    offsets_ = std::move(offsets);
    ids_ = std::move(tokens);
    rows_ = std::move(parents);
  }

  void rewrite(const Step& step) {
    adopt(step.rewriter->rewrite_all(texts(), exempt(step.scope), false).texts);
    drop_empty();
  }

  void split(const Scanner& scanner) {
    const Strings old = texts();
    OwnedStrings words;
    words.data.reserve(old.bytes());
    std::vector<int32_t> ids;
    std::vector<int64_t> rows;
    for (size_t i = 0; i < old.size; ++i) {
      const auto add = [&](const uint8_t* begin, const uint8_t* end) {
        words.data.insert(words.data.end(), begin, end);
        words.close();
      };
      ids_[i] == kPlain ? scanner.for_each_word(old.begin(i), old.end(i), add)
                        : add(old.begin(i), old.end(i));
      ids.resize(words.size(), ids_[i]);
      rows.resize(words.size(), rows_[i]);
    }
    adopt(std::move(words));
    ids_ = std::move(ids);
    rows_ = std::move(rows);
    is_open_ = false;
  }

 private:
  // Marks the pieces that a step with this scope must leave alone. Valid until the next call.
  std::span<const bool> exempt(Scope scope) {
    flags_ = std::make_unique<bool[]>(ids_.size());
    for (size_t i = 0; i < ids_.size(); ++i) {
      const bool is_later = (i > 0 && rows_[i] == rows_[i - 1]) || (rows_[i] == 0 && continues_);
      flags_[i] = ids_[i] != kPlain || (scope == Scope::kLeftEdges && i == 0 && is_open_) ||
                  (scope == Scope::kDocumentStarts && is_later);
    }
    return {flags_.get(), ids_.size()};
  }

  void adopt(OwnedStrings texts) {
    offsets_ = std::move(texts.offsets);
    owned_ = std::move(texts.data);
    data_ = owned_.data();
  }

  void drop_empty() {
    size_t kept = 0;
    for (size_t i = 0; i < ids_.size(); ++i) {
      if (offsets_[i + 1] > offsets_[kept]) {
        ids_[kept] = ids_[i];
        rows_[kept] = rows_[i];
        offsets_[++kept] = offsets_[i + 1];
      } else if (i == 0) {
        is_open_ = false;
      }
    }
    offsets_.resize(kept + 1);
    ids_.resize(kept);
    rows_.resize(kept);
  }

  std::vector<int64_t> offsets_;
  const uint8_t* data_;
  std::vector<uint8_t> owned_;
  std::vector<int32_t> ids_;   // the added token that each piece is, or kPlain
  std::vector<int64_t> rows_;  // the document that each piece is from
  std::unique_ptr<bool[]> flags_;
  bool continues_;
  bool is_open_;  // Whether the first piece still starts where its document was cut.
};

}  // namespace

Pipeline::Pipeline(std::vector<Step> steps, std::span<const int32_t> added_ids,
                   const Encoder& encoder)
    : steps_(std::move(steps)), added_ids_(added_ids.begin(), added_ids.end()), encoder_(encoder) {
  if (!steps_.empty() && steps_.back().scanner) {
    last_split_ = steps_.back().scanner;
    steps_.pop_back();
  }
}

Encoded<uint32_t> Pipeline::encode(Strings documents, bool continues) const {
  Pieces pieces(documents, continues);
  for (const Step& step : steps_) {
    if (step.tokens) pieces.find_tokens(step, added_ids_);
    if (step.rewriter) pieces.rewrite(step);
    if (step.scanner) pieces.split(*step.scanner);
  }
  return encoder_.encode(pieces.texts(), pieces.ids(), last_split_, pieces.first(documents.size));
}

}  // namespace isotok::encode
