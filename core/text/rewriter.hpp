// Steps that turn one text into another, and can say which character each new byte came from.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "strings.hpp"
#include "text/character_set.hpp"
#include "utf8.hpp"

namespace isotok::text {

// Rewritten text, and its alignment to the input. Alignment follows `tokenizers`: a cursor walks
// the input. Each character written either replaces the character under the cursor, or is inserted
// and shares the position of the character before it.
class Output {
 public:
  Output(Strings input, bool aligned) : base_(input.begin(0)), aligned_(aligned) {
    texts.offsets.reserve(input.size + 1);
    texts.data.reserve(input.bytes() + input.bytes() / 2);
  }

  OwnedStrings texts;
  // For each byte written, if aligned: an offset into the input's content.
  std::vector<int64_t> sources;

  bool aligned() const { return aligned_; }

  void open(const uint8_t* begin, const uint8_t* end) {
    previous_ = cursor_ = begin;
    end_ = end;
    inserted_ = 0;
  }

  // Writes bytes that stand for the next `consumed` characters. With none, they are inserted.
  void put(const uint8_t* begin, const uint8_t* end, size_t consumed) {
    texts.data.insert(texts.data.end(), begin, end);
    if (aligned_) align(end - begin, consumed);
  }
  void put(std::string_view text, size_t consumed) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    put(bytes, bytes + text.size(), consumed);
  }

  // Writes characters that each replace exactly one character of the input.
  void keep(const uint8_t* begin, const uint8_t* end) {
    if (!aligned_) return put(begin, end, 0);
    while (begin < end) {
      const uint8_t* next = begin + read_character(begin, end).length;
      put(begin, next, 1);
      begin = next;
    }
  }

  void skip_to(const uint8_t* at) { cursor_ = at; }

  // Aligns deleted characters to the last one written. With none written, `tokenizers` loses count.
  void absorb(size_t consumed) {
    if (!aligned_ || texts.data.size() == static_cast<size_t>(texts.offsets.back())) return;
    sources.resize(sources.size() - inserted_);
    align(inserted_, consumed);
  }

 private:
  void align(size_t bytes, size_t consumed) {
    const bool replaces = consumed > 0 && cursor_ < end_;
    sources.insert(sources.end(), bytes, (replaces ? cursor_ : previous_) - base_);
    inserted_ = consumed ? 0 : bytes;
    for (; consumed > 0 && cursor_ < end_; --consumed) {
      previous_ = cursor_;
      cursor_ += read_character(cursor_, end_).length;
    }
  }

  const uint8_t* base_;
  bool aligned_;
  const uint8_t* previous_ = nullptr;
  const uint8_t* cursor_ = nullptr;
  const uint8_t* end_ = nullptr;
  size_t inserted_ = 0;
};

// A step that rewrites text. It is immutable, so threads may share one.
class Rewriter {
 public:
  virtual ~Rewriter() = default;

  // Empty and exempt texts are copied as they are.
  Output rewrite_all(Strings texts, std::span<const bool> exempt, bool aligned) const {
    Output output(texts, aligned);
    for (size_t row = 0; row < texts.size; ++row) {
      output.open(texts.begin(row), texts.end(row));
      if (exempt[row] || texts.length(row) == 0) {
        output.keep(texts.begin(row), texts.end(row));
      } else {
        rewrite(texts.begin(row), texts.end(row), output);
      }
      output.texts.close();
    }
    return output;
  }

 private:
  virtual void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const = 0;
};

}  // namespace isotok::text
