#include "core/compiler/sources/tflite/torch_names.h"

#include <algorithm>
#include <span>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::tflite {
namespace {

/// "pkg.Class", and below the root "_attribute" after it. A local class has "<locals>" in its path.
bool namesClass(std::string_view scope) {
  const std::string_view last = dumps::lastComponent(scope);
  return last != scope && dumps::isUpper(dumps::charAt(last, last.starts_with('_') ? 1 : 0)) &&
         dumps::leading(last, dumps::isWordChar) == last;
}

std::string scopesOf(std::string_view stack) {
  std::vector<std::string_view> parts = dumps::splitList(stack, '/');
  // The wrapper that turns the inputs to NHWC is no part of the model.
  const bool isWrapped = parts.size() > 1 && dumps::contains(parts[0], ".ChannelLastIOWrapper");
  std::string scopes;
  std::string path;
  for (const std::string_view scope : std::span(parts).subspan(isWrapped ? 1 : 0)) {
    if (!namesClass(scope)) return {};
    const size_t cut = scope.find('_', scope.rfind('.') + 2);
    if (cut != dumps::kNowhere && !scopes.empty())
      path += cat(path.empty() ? "" : ".", scope.substr(cut + 1));
    scopes += cat(path, ": ", scope.substr(0, cut), '/');
  }
  return scopes;
}

}  // namespace

std::string torchScopesIn(std::string_view tensor, bool isWeightedLayer) {
  constexpr size_t kLongestStack = 2000;
  // A fused op has the stacks of all its parts, and of ops that it only shares a constant with.
  const std::vector<std::string_view> stacks = dumps::splitList(tensor, ';');
  const auto isLayer = [&](std::string_view stack) {
    return isWeightedLayer && dumps::startsWithAny(dumps::lastComponent(stack), {"Conv", "Linear"});
  };
  if (stacks.empty() || !dumps::contains(tensor, ";")) return {};
  const auto layer = std::ranges::find_if(stacks, isLayer);
  const std::string_view stack = layer == stacks.end() ? stacks.front() : *layer;
  return stack.size() > kLongestStack ? std::string() : scopesOf(stack);
}

}  // namespace irscope::tflite
