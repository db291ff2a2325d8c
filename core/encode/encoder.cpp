#include "encode/encoder.hpp"

namespace isotok::encode {
namespace {

// Offsets in a word are 32-bit, and mapping bytes to characters can double its length.
constexpr size_t kLongestWord = size_t{1} << 30;
// A shorter word is likely to be in the cache whole, and is not cut into parts.
constexpr size_t kWorthCutting = 32;
constexpr size_t kKeptRoom = 1 << 12;

// Turns offsets in a byte-mapped word into offsets in the raw word, where each character is a byte.
void unspell_places(std::string_view spelled, Tokens& tokens) {
  std::vector<uint32_t> raw(spelled.size() + 1);
  for (size_t i = 0; i < spelled.size(); ++i) raw[i + 1] = raw[i] + !is_continuation(spelled[i]);
  for (Token& token : tokens) token = {token.id, raw[token.begin], raw[token.end]};
}

}  // namespace

Encoder::Encoder(std::unique_ptr<Model> model, Strings byte_map) : model_(std::move(model)) {
  if (byte_map.size != 0 && byte_map.size != 256) throw std::invalid_argument("spell every byte");
  for (size_t byte = 0; byte < byte_map.size; ++byte) byte_map_.emplace_back(byte_map[byte]);
  takes_bytes_ = !byte_map_.empty() && model_->take_bytes(byte_map_);
}

Encoder::~Encoder() {
  for (const auto& place : idle_) delete place.load();
}

Encoded<uint32_t> Encoder::encode(Strings texts, std::span<const int32_t> fixed,
                                  const Scanner* scanner, std::span<const int64_t> groups) const {
  if (fixed.size() != texts.size) throw std::invalid_argument("each text needs an id or -1");
  auto workspace = borrow();
  Encoded<uint32_t> encoded;
  IdList& ids = encoded.items;
  ids.reserve(texts.bytes() + 64);  // Pages that stay untouched cost nothing.
  const WordCache::Encode encode_words = [&](Words words, IdList& list, size_t* ends) {
    append_ids(words, list, ends, *workspace);
  };
  WordBatch batch;
  const size_t rows = groups.empty() ? texts.size : groups.size() - 1;
  encoded.first.reserve(rows + 1);
  for (size_t row = 0, at = 0; row < rows; ++row) {
    for (const size_t stop = groups.empty() ? row + 1 : groups[row + 1]; at < stop;) {
      const size_t start = at;
      while (at < stop && fixed[at] < 0) ++at;
      for (Cursor cursor({texts.offsets + start, texts.data, at - start}); cursor.more();) {
        scanner ? scanner->scan(cursor, batch) : cut_into_parts(cursor, batch);
        workspace->cache.append_ids(batch, texts.begin(texts.size), encode_words, ids);
      }
      if (at < stop) ids.push_back(fixed[at++]);
    }
    encoded.first.push_back(ids.size());
  }
  give_back(std::move(workspace));
  return encoded;
}

Encoded<Token> Encoder::locate(Strings words) const {
  auto workspace = borrow();
  Encoded<Token> encoded;
  for (size_t i = 0; i < words.size; ++i) {
    if (words.length(i) > 0) {
      tokens_of(words[i], *workspace);
      if (!byte_map_.empty() && !takes_bytes_)
        unspell_places(workspace->spelled, workspace->tokens);
      encoded.items.insert(encoded.items.end(), workspace->tokens.begin(), workspace->tokens.end());
    }
    encoded.first.push_back(encoded.items.size());
  }
  give_back(std::move(workspace));
  return encoded;
}

// Fills the batch when there is no scanner. Each text is then one word, and a long one is cut into
// parts that can be encoded and cached alone.
void Encoder::cut_into_parts(Cursor& cursor, WordBatch& batch) const {
  batch.ends = batch.begins + 1;
  batch.begins[0] = cursor.at;
  for (batch.size = 0; batch.size < WordBatch::kTarget && cursor.more();) {
    const std::string_view word = cursor.texts[cursor.row];
    const std::string_view rest = word.substr(cursor.at - cursor.texts.begin(cursor.row));
    const bool cut = word.size() >= kWorthCutting && byte_map_.empty();
    cursor.at += cut ? model_->independent_prefix(rest) : rest.size();
    batch.begins[++batch.size] = cursor.at;
  }
}

void Encoder::append_ids(Words words, IdList& ids, size_t* ends, Workspace& workspace) const {
  for (size_t done = 0; done < words.size();) {
    const size_t taken =
        takes_bytes_ ? model_->encode_together(words.subspan(done), ids, ends + done) : 0;
    done += taken;
    if (taken > 0) continue;
    for (const Token& token : tokens_of(words[done], workspace)) ids.push_back(token.id);
    ends[done++] = ids.size();
  }
}

const Tokens& Encoder::tokens_of(std::string_view word, Workspace& workspace) const {
  if (word.size() > kLongestWord) throw std::domain_error("a word is longer than 1 GiB");
  if (!byte_map_.empty() && !takes_bytes_) {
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
  if (workspace->tokens.capacity() > kKeptRoom) workspace->tokens = Tokens();
  if (workspace->spelled.capacity() > kKeptRoom) std::string().swap(workspace->spelled);
  for (auto& place : idle_) {
    workspace.reset(place.exchange(workspace.release()));
    if (!workspace) return;
  }
}

}  // namespace isotok::encode
