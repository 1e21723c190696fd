#pragma once

#include "views/common/snapshot.h"

namespace irscope {

/// Where the user is in a document, in terms that outlast the process.
struct Position {
  /// By name or index; empty for the default.
  std::string stage;
  std::optional<size_t> rewrites;
  /// Names such as "%12" repeat in every function.
  std::string function;
  std::string node;
  bool compares = true;
  /// The stage to compare with; empty for the one before.
  std::string base;
  bool sideBySide = false;

  bool operator==(const Position&) const = default;
};

Position positionOf(const Place& place, const DiffBase& base);

// What the document no longer has gives way to the default.

Place placeAt(const TimelinePtr& timeline, const Position& position, const Progress& progress);
DiffBase baseAt(const Timeline& timeline, const Position& position);

/// The stage that is shown first: where a toolchain has spoken, the one that it spoke of.
size_t homeStageOf(const Timeline& timeline);

}  // namespace irscope
