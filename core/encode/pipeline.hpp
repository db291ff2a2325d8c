// A text pipeline and a model run in one call: documents in, ids out.
#pragma once

#include "encode/encoder.hpp"
#include "text/rewriter.hpp"
#include "text/token_matcher.hpp"

namespace isotok::encode {

// Which plain pieces a rewriter is applied to.
enum class Scope {
  kEveryPiece,
  kLeftEdges,       // every piece, except one that starts where its document was cut
  kDocumentStarts,  // the first piece of each document
};

// One step of a pipeline. Exactly one of the three pointers is set.
struct Step {
  const text::TokenMatcher* tokens = nullptr;
  const text::Rewriter* rewriter = nullptr;
  const Scanner* scanner = nullptr;
  bool parse_special = true;
  Scope scope = Scope::kEveryPiece;
};

// A pipeline's steps and an encoder. It is immutable, so threads may share one. The encoder and the
// objects that the steps point to must outlive it.
class Pipeline {
 public:
  // `added_ids` has the id of each token that the steps can find.
  Pipeline(std::vector<Step> steps, std::span<const int32_t> added_ids, const Encoder& encoder);

  // With `continues`, the first document is the rest of one that was cut.
  Encoded<uint32_t> encode(Strings documents, bool continues) const;

 private:
  std::vector<Step> steps_;
  const Scanner* last_split_ = nullptr;  // The encoder runs it, so that words are not copied.
  std::vector<int32_t> added_ids_;
  const Encoder& encoder_;
};

}  // namespace isotok::encode
