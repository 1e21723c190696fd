#pragma once

#include "views/text/row_painter.h"

namespace irscope {

inline constexpr size_t kMaxMatches = 100'000;

/// Where `needle` occurs, ignoring ASCII case; at most `kMaxMatches` times.
std::vector<TextRange> findText(std::string_view text, std::string_view needle,
                                const Progress& progress);

/// The same in a stage's text, with the nodes whose names have it in a part that is left out there.
std::vector<TextRange> findInStage(const Snapshot& snapshot, std::string_view needle,
                                   const Progress& progress);

/// Where the results of a node are mentioned, in order; for a function, where it is called.
std::vector<TextRange> findUses(const Snapshot& snapshot, NodeId node);

}  // namespace irscope
