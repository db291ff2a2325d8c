#include "evaluate/documents.hpp"

#include <stdexcept>

#include "utf8.hpp"

namespace isotok::evaluate {

std::vector<int64_t> count_in_text(Strings documents) {
  const auto is_space = [](uint8_t byte) { return (byte == ' ') | (uint8_t(byte - '\t') < 5); };
  std::vector<int64_t> counts;
  for (size_t row = 0; row < documents.size; ++row) {
    const uint8_t* const text = documents.begin(row);
    const size_t size = documents.length(row);
    int64_t characters = 0, line_ends = 0, words = size > 0 && !is_space(text[0]);
    for (size_t i = 0; i < size; ++i) characters += !is_continuation(text[i]);
    for (size_t i = 1; i < size; ++i) words += is_space(text[i - 1]) > is_space(text[i]);
    for (size_t i = 1; i < size; ++i) {
      line_ends += is_space(text[i - 1]) < ((text[i] == '\n') | (text[i] == '\r'));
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

}  // namespace isotok::evaluate
