#include "evaluate/documents.hpp"

#include <algorithm>
#include <stdexcept>

#include "utf8.hpp"

namespace isotok::evaluate {

std::vector<int64_t> count_in_text(Strings documents) {
  // A block's counts fit in bytes, so the compiler can count 16 bytes or more at a time.
  constexpr size_t kBlock = 224;
  const auto is_space = [](uint8_t byte) { return (byte == ' ') | (uint8_t(byte - '\t') < 5); };
  std::vector<int64_t> counts;
  for (size_t row = 0; row < documents.size; ++row) {
    const uint8_t* const text = documents.begin(row);
    const size_t size = documents.length(row);
    int64_t characters = size > 0 && !is_continuation(text[0]);
    int64_t words = size > 0 && !is_space(text[0]), line_ends = 0;
    for (size_t start = 1; start < size; start += kBlock) {
      uint8_t more_characters = 0, more_words = 0, more_line_ends = 0;
      for (size_t i = start; i < std::min(start + kBlock, size); ++i) {
        const uint8_t follows_space = is_space(text[i - 1]);
        more_characters += !is_continuation(text[i]);
        more_words += follows_space & (is_space(text[i]) ^ 1);
        more_line_ends += (follows_space ^ 1) & ((text[i] == '\n') | (text[i] == '\r'));
      }
      characters += more_characters;
      words += more_words;
      line_ends += more_line_ends;
    }
    counts.insert(counts.end(), {characters, words, line_ends});
  }
  return counts;
}

std::vector<int64_t> rows_that_differ(Strings documents, Strings starts, Strings bytes_of_ids,
                                      std::span<const uint32_t> ids,
                                      std::span<const int64_t> first) {
  if (starts.size != documents.size || first.size() != documents.size + 1) {
    throw std::invalid_argument("each document needs a start and ids");
  }
  std::vector<int64_t> rows;
  for (size_t row = 0; row < documents.size; ++row) {
    if (first[row] < 0 || first[row + 1] > std::ssize(ids)) throw std::out_of_range("no such ids");
    std::string_view rest = documents[row];
    const auto consume = [&rest](std::string_view part) {
      if (!rest.starts_with(part)) return false;
      rest.remove_prefix(part.size());
      return true;
    };
    bool is_same = first[row] < first[row + 1] && consume(starts[row]);
    for (int64_t at = first[row] + 1; is_same && at < first[row + 1]; ++at) {
      is_same = ids[at] < bytes_of_ids.size && consume(bytes_of_ids[ids[at]]);
    }
    if (!is_same || !rest.empty()) rows.push_back(row);
  }
  return rows;
}

std::vector<int64_t> sum_by_document(std::span<const int64_t> values, std::span<const uint32_t> ids,
                                     std::span<const int64_t> first) {
  std::vector<int64_t> sums;
  for (size_t row = 0; row + 1 < first.size(); ++row) {
    if (first[row] < 0 || first[row + 1] > std::ssize(ids)) throw std::out_of_range("no such ids");
    int64_t sum = 0;
    for (int64_t at = first[row]; at < first[row + 1]; ++at) {
      if (ids[at] >= values.size()) throw std::out_of_range("no such token");
      sum += values[ids[at]];
    }
    sums.push_back(sum);
  }
  return sums;
}

}  // namespace isotok::evaluate
