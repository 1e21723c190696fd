#include "views/text/text_search.h"

#include <algorithm>
#include <functional>

#include "core/support/text.h"

namespace irscope {

std::vector<TextRange> findText(std::string_view text, std::string_view needle,
                                const Progress& progress) {
  std::vector<TextRange> matches;
  if (needle.empty()) return matches;
  const auto lower = [](char c) -> size_t {
    return static_cast<unsigned char>(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
  };
  const std::boyer_moore_horspool_searcher searcher(
      needle.begin(), needle.end(), lower, [&](char a, char b) { return lower(a) == lower(b); });
  for (auto at = text.begin(); matches.size() < kMaxMatches; at += std::ssize(needle)) {
    progress.throwIfCancelled();
    at = std::search(at, text.end(), searcher);
    if (at == text.end()) break;
    const auto begin = static_cast<size_t>(at - text.begin());
    matches.push_back({begin, begin + needle.size()});
  }
  return matches;
}

std::vector<TextRange> findInStage(const Snapshot& snapshot, std::string_view needle,
                                   const Progress& progress) {
  const Listing& listing = *snapshot.listing;
  std::vector<TextRange> found = findText(listing.text(), needle, progress);
  if (!snapshot.isBrief()) return found;
  if (needle.starts_with('%')) needle.remove_prefix(1);
  const auto has = [wanted = lowercase(needle)](std::string_view text) {
    return lowercase(text).find(wanted) != std::string::npos;
  };
  for (const Node* node : snapshot.module().allNodes()) {
    const Span* span = listing.definitionOf(node->id);
    if (!span || found.size() == kMaxMatches ||
        (!has(node->name) && std::ranges::none_of(node->results, has, &Result::name)))
      continue;
    const std::string_view text =
        std::string_view(listing.text()).substr(span->begin, span->end - span->begin);
    if (!has(text.substr(0, text.find('\n'))))
      found.push_back({span->begin, span->begin + std::min(text.find(" = "), text.size())});
  }
  std::ranges::sort(found, {}, &TextRange::begin);
  return found;
}

std::vector<TextRange> findUses(const Snapshot& snapshot, NodeId node) {
  const Listing& listing = *snapshot.listing;
  const Node* wanted = snapshot.module().find(node);
  std::vector<TextRange> uses;
  if (!wanted) return uses;
  for (const Span& span : listing.spans()) {
    const bool followsUse = !uses.empty() && span.begin < uses.back().end;
    if (span.kind == SpanKind::Use && span.node == node && !followsUse)
      uses.push_back({span.begin, span.end});
    if (span.kind != SpanKind::Definition || wanted->role != Role::Function) continue;
    const Node* caller = snapshot.module().find(span.node);
    if (!caller || caller->callee.empty() || caller->callee != wanted->name) continue;
    const size_t at = std::string_view(listing.text())
                          .substr(span.begin, span.end - span.begin)
                          .find(wanted->name);
    if (at != std::string_view::npos)
      uses.push_back({span.begin + at, span.begin + at + wanted->name.size()});
  }
  std::ranges::sort(uses, {}, &TextRange::begin);
  const auto repeats =
      std::ranges::unique(uses, [](TextRange a, TextRange b) { return b.begin < a.end; });
  uses.erase(repeats.begin(), repeats.end());
  return uses;
}

}  // namespace irscope
