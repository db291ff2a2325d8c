// Encodes texts to ids, with any model. Threads may share one Encoder.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "encode/model.hpp"
#include "encode/word_cache.hpp"
#include "scan/scanner.hpp"
#include "strings.hpp"

namespace isotok::encode {

// Text i has the items [first[i], first[i + 1]).
template <class Item>
struct Encoded {
  std::vector<Item, Unfilled<Item>> items;
  std::vector<int64_t> first{0};
};

class Encoder {
 public:
  // `byte_map` is empty, or gives the character that the model sees in place of each byte.
  Encoder(std::unique_ptr<Model> model, Strings byte_map);
  ~Encoder();

  // Encodes texts. A text with an id in `fixed` becomes that one token. A text with -1 there is
  // split into words by the scanner, or is one word if there is no scanner. Row i of the result is
  // text i, or with `groups`, the texts [groups[i], groups[i + 1]).
  Encoded<uint32_t> encode(Strings texts, std::span<const int32_t> fixed, const Scanner* scanner,
                           std::span<const int64_t> groups = {}) const;

  // The tokens of each word, with their byte offsets in the word.
  Encoded<Token> locate(Strings words) const;

 private:
  // The cache and buffers that encoding writes to. A call borrows one, so no word waits for a lock.
  struct Workspace {
    WordCache cache;
    Tokens tokens;
    std::string spelled;
  };

  std::unique_ptr<Workspace> borrow() const;
  void give_back(std::unique_ptr<Workspace> workspace) const;
  void cut_into_parts(Cursor& cursor, WordBatch& batch) const;
  void append_ids(Words words, IdList& ids, size_t* ends, Workspace& workspace) const;
  const Tokens& tokens_of(std::string_view word, Workspace& workspace) const;

  std::unique_ptr<Model> model_;
  std::vector<std::string> byte_map_;
  bool takes_bytes_ = false;  // Whether the model takes raw bytes, with no byte map applied.
  // Workspaces that no call is using. They have no mutex, which a fork could leave locked.
  mutable std::array<std::atomic<Workspace*>, 64> idle_{};
};

}  // namespace isotok::encode
