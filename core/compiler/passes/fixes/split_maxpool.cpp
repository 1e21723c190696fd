#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// That of a 5×5 pool.
constexpr int64_t kLargestRadius = 2;

/// For a MaxPool that keeps its input's size with a window centred on each element.
std::optional<Shape> radiiOf(const Node& pool) {
  if (!pool.is("MaxPool") || pool.results.size() != 1) return std::nullopt;
  const Attributes& attributes = pool.attributes;
  const auto allOnes = [&](const char* name) {
    return std::ranges::all_of(attributes.integers(name), [](int64_t value) { return value == 1; });
  };
  Shape radii = attributes.integers("kernel_shape");
  const Shape pads = attributes.integers("pads");
  const bool padsItself = attributes.text("auto_pad").starts_with("SAME");
  if (!allOnes("strides") || !allOnes("dilations") ||
      (!padsItself && pads.size() != 2 * radii.size()))
    return std::nullopt;
  for (size_t i = 0; i < radii.size(); ++i) {
    if (radii[i] % 2 == 0) return std::nullopt;
    radii[i] /= 2;
    if (!padsItself && (pads[i] != radii[i] || pads[i + radii.size()] != radii[i]))
      return std::nullopt;
  }
  return radii;
}

/// Pyramid pooling takes 5, 9 and 13 of one tensor, so the chains share their links.
Value pooled(const Match& match, Value source, const Shape& radii, std::string_view suffix) {
  Rewriter& rewriter = match.rewriter();
  for (const NodeId user : rewriter.users(source))
    if (radiiOf(rewriter.node(user)) == radii && rewriter.inSameBlock(user, match.root().id))
      return {user, 0};
  Shape kernel;
  for (const int64_t radius : radii) kernel.push_back(2 * radius + 1);
  Shape pads = radii;
  pads.insert(pads.end(), radii.begin(), radii.end());
  return match.op("MaxPool", suffix, {source}, {{"kernel_shape", kernel}, {"pads", pads}});
}

bool splitMaxPool(const Match& match) {
  constexpr int64_t kLongestChain = 64;
  const int64_t largest = std::ranges::max(match.root().attributes.integers("kernel_shape")) / 2;
  if (largest <= kLargestRadius || largest > kLargestRadius * kLongestChain) return false;
  auto left = radiiOf(match.root());
  if (!left) return match.decline("its window is not centred, at stride 1");
  return match.replace({}, [&] {
    Value value = match.root().operand(0);
    for (int link = 0; std::ranges::max(*left) > 0; ++link) {
      Shape radii;
      for (int64_t& remaining : *left)
        remaining -= radii.emplace_back(std::min(remaining, kLargestRadius));
      value = pooled(match, value, radii, std::ranges::max(*left) > 0 ? cat('.', link) : "");
    }
    return value;
  });
}

FixPass splitMaxPools() {
  return {
      .id = "split-maxpool",
      .title = "Split large MaxPools into chains of small ones",
      .rank = 20,
      .pass = patternPass(
          {}, "At stride 1, the maximum over a large window is a maximum of maxima over 5×5 ones.",
          {{"pool-to-chain", "MaxPool", splitMaxPool}}),
      .removedKinds = {"MaxPool"}};
}

const FixRegistration kSplitMaxPools{splitMaxPools};

}  // namespace
}  // namespace irscope
