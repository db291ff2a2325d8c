#include "scan/scanners.hpp"

#include "scan/portable.hpp"
#include "scan/vector.hpp"

namespace isotok {
namespace {

template <class R>
std::unique_ptr<Scanner> make(R rule, std::span<const uint8_t> classes,
                              [[maybe_unused]] bool vector) {
#ifdef ISOTOK_VECTOR
  if (vector && cpu_has_instruction_set()) return std::make_unique<VectorScanner<R>>(classes, rule);
#endif
  return std::make_unique<PortableScanner<R>>(classes, rule);
}

}  // namespace

std::unique_ptr<Scanner> make_scanner(std::string_view rule, std::span<const uint8_t> classes,
                                      size_t digits, bool vector) {
  if (digits != 1 && digits != 3) throw std::invalid_argument("digits come in ones or threes");
  if (rule == "gpt2") return make(Gpt2Rule{}, classes, vector);
  if (rule == "llama3") return make(Llama3Rule{digits}, classes, vector);
  if (rule == "o200k") return make(O200kRule{}, classes, vector);
  if (rule == "deepseek") return make(DeepSeekRule{}, classes, vector);
  if (rule == "scripts") return make(ScriptRule{}, classes, vector);
  if (rule == "runs") return make(RunRule{}, classes, vector);
  throw std::invalid_argument("no such rule");
}

}  // namespace isotok
