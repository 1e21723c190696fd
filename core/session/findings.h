#pragma once

#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

enum class Severity : uint8_t { Problem, Warning, Note };

struct Finding {
  Severity severity = Severity::Note;
  /// What went wrong, in one sentence.
  std::string headline;
  /// Why, and what to do about it.
  std::string detail;
  /// Where to look: the nodes are of this stage, the most telling first.
  size_t stage = 0;
  std::vector<NodeId> nodes;
  /// The `Fix::id` that addresses it, if any.
  std::string fix;
  /// Where trying a fix takes a vendor's compiler: those that might, if they come to be offered.
  std::vector<std::string> possibleFixes;
};

struct Report;

/// What is wrong with one stage, worst first: faults of the file, failed passes, origins of `?`,
/// and what keeps ops off the accelerator in `placement`, if that is not null. For a whole model,
/// ask for its default stage.
std::vector<Finding> collectFindings(const Timeline& timeline, size_t stage,
                                     const Report* placement = nullptr,
                                     const Progress& progress = Progress::none());

}  // namespace irscope
