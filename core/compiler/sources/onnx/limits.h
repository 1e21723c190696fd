#pragma once

#include <cstddef>
#include <cstdint>

// What a model may ask of the importer. docs/limits.md states these.

namespace irscope {

/// Of subgraphs and calls together. Inference and the engines recurse that far.
inline constexpr size_t kMaxModelNesting = 100;
/// A subgraph takes three levels of protobuf messages, and a type a few more. One subgraph too many
/// still parses, so that the importer can say what is wrong.
inline constexpr int kMaxMessageNesting = 3 * kMaxModelNesting + 20;
/// With every call replaced by its body.
inline constexpr size_t kMaxInlinedNodes = 1'000'000;
/// What a model's sparse tensors take together, once their zeros are written out.
inline constexpr int64_t kMaxDensifiedBytes = int64_t{2} << 30;

}  // namespace irscope
