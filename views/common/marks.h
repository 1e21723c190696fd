#pragma once

#include <array>

#include "views/common/snapshot.h"
#include "views/common/theme.h"

namespace irscope {

// How changes and dynamic shapes are marked, alike in every view.

inline constexpr std::array kMarks{Mark::Added, Mark::Changed, Mark::Removed};

inline Tone toneOf(Mark mark) {
  constexpr std::array kTones{Tone::Normal, Tone::Good, Tone::Warning, Tone::Bad};
  return kTones.at(static_cast<size_t>(mark));
}

inline QString signOf(Mark mark) {
  constexpr std::array kSigns{"", "+", "~", "−"};
  return kSigns.at(static_cast<size_t>(mark));
}

inline const char* nameOf(Mark mark) {
  constexpr std::array kNames{"", "added", "changed", "removed"};
  return kNames.at(static_cast<size_t>(mark));
}

inline Tone toneOf(const Type& type) {
  if (type.hasUnknown()) return Tone::Unknown;
  return type.isDynamic() ? Tone::Symbolic : Tone::Muted;
}

/// The nodes that the rewrite on show matched or made.
inline std::vector<NodeId> litNodes(const Snapshot& snapshot) {
  const Rewrite* rewrite = snapshot.rewrite();
  if (!rewrite) return {};
  std::vector<NodeId> nodes = rewrite->matched;
  nodes.insert(nodes.end(), rewrite->created.begin(), rewrite->created.end());
  return nodes;
}

}  // namespace irscope
