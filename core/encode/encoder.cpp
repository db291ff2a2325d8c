#include "encode/encoder.hpp"

namespace isotok::encode {
namespace {

// Offsets in a word are 32-bit, and mapping bytes to characters can double its length.
constexpr size_t kLongestWord = size_t{1} << 30;
// A shorter word is likely to be in the cache whole, and is not cut into parts.
constexpr size_t kWorthCutting = 32;

// Turns offsets in a byte-mapped word into offsets in the raw one: a byte for each character.
void unspell_places(std::string_view spelled, Tokens& tokens) {
  std::vector<uint32_t> raw(spelled.size() + 1);
  for (size_t i = 0; i < spelled.size(); ++i) raw[i + 1] = raw[i] + !is_continuation(spelled[i]);
  for (Token& token : tokens) token = {token.id, raw[token.begin], raw[token.end]};
}

}  // namespace

Encoder::Encoder(std::unique_ptr<Model> model, Strings byte_map) : model_(std::move(model)) {
  if (byte_map.size != 0 && byte_map.size != 256) throw std::invalid_argument("spell every byte");
  for (size_t byte = 0; byte < byte_map.size; ++byte) byte_map_.emplace_back(byte_map[byte]);
}

Encoder::~Encoder() {
  for (const auto& place : idle_) delete place.load();
}

Encoded<uint32_t> Encoder::encode(Strings texts, std::span<const int32_t> fixed,
                                  const Scanner* scanner) const {
  if (fixed.size() != texts.size) throw std::invalid_argument("each text needs an id or -1");
  auto workspace = borrow();
  Encoded<uint32_t> encoded;
  IdList ids;
  ids.reserve(texts.bytes() / 2);
  const auto* readable_end = reinterpret_cast<const char*>(texts.begin(texts.size));
  for (size_t i = 0; i < texts.size; ++i) {
    if (fixed[i] >= 0) {
      ids.push(fixed[i]);
    } else if (scanner) {
      WordBatch batch;
      for (Cursor cursor({texts.offsets + i, texts.data, 1}); cursor.more();) {
        scanner->scan(cursor, batch);
        append_words(batch, readable_end, *workspace, ids);
      }
    } else {
      append_parts(texts[i], readable_end, *workspace, ids);
    }
    encoded.first.push_back(ids.size());
  }
  encoded.items = ids.take();
  give_back(std::move(workspace));
  return encoded;
}

Encoded<Token> Encoder::locate(Strings words) const {
  auto workspace = borrow();
  Encoded<Token> encoded;
  for (size_t i = 0; i < words.size; ++i) {
    if (words.length(i) > 0) {
      tokens_of(words[i], *workspace);
      if (!byte_map_.empty()) unspell_places(workspace->spelled, workspace->tokens);
      encoded.items.insert(encoded.items.end(), workspace->tokens.begin(), workspace->tokens.end());
    }
    encoded.first.push_back(encoded.items.size());
  }
  give_back(std::move(workspace));
  return encoded;
}

// Keys first and lookups afterwards, so that each slot is fetched before it is needed.
void Encoder::append_words(const WordBatch& batch, const char* readable_end, Workspace& workspace,
                           IdList& ids) const {
  const auto word = [&](size_t i) {
    const auto* begin = reinterpret_cast<const char*>(batch.begins[i]);
    return std::string_view(begin, batch.ends[i] - batch.begins[i]);
  };
  const auto encode = [&](std::string_view text) -> auto& { return tokens_of(text, workspace); };
  WordCache::Key keys[WordBatch::kRoom];
  for (size_t i = 0; i < batch.size; ++i) {
    keys[i] = WordCache::key_of(word(i), readable_end);
    workspace.cache.prefetch(keys[i]);
  }
  for (size_t i = 0; i < batch.size; ++i) workspace.cache.append_ids(keys[i], word(i), ids, encode);
}

void Encoder::append_parts(std::string_view word, const char* readable_end, Workspace& workspace,
                           IdList& ids) const {
  const auto encode = [&](std::string_view text) -> auto& { return tokens_of(text, workspace); };
  const bool cut = word.size() >= kWorthCutting && byte_map_.empty();
  while (!word.empty()) {
    const auto part = word.substr(0, cut ? model_->independent_prefix(word) : word.size());
    workspace.cache.append_ids(WordCache::key_of(part, readable_end), part, ids, encode);
    word.remove_prefix(part.size());
  }
}

const Tokens& Encoder::tokens_of(std::string_view word, Workspace& workspace) const {
  if (word.size() > kLongestWord) throw std::domain_error("a word is longer than 1 GiB");
  if (!byte_map_.empty()) {
    workspace.spelled.clear();
    for (const uint8_t byte : word) {
      for (const char part : byte_map_[byte]) workspace.spelled.push_back(part);
    }
    word = workspace.spelled;
  }
  workspace.tokens.clear();
  model_->encode(word, workspace.tokens);
  return workspace.tokens;
}

std::unique_ptr<Encoder::Workspace> Encoder::borrow() const {
  for (auto& place : idle_) {
    if (Workspace* idle = place.exchange(nullptr)) return std::unique_ptr<Workspace>(idle);
  }
  return std::make_unique<Workspace>();
}

void Encoder::give_back(std::unique_ptr<Workspace> workspace) const {
  // One huge word must not pin its memory for the life of the tokenizer.
  workspace->tokens = Tokens();
  std::string().swap(workspace->spelled);
  for (auto& place : idle_) {
    workspace.reset(place.exchange(workspace.release()));
    if (!workspace) return;
  }
}

}  // namespace isotok::encode
