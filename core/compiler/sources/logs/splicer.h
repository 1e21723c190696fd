#pragma once

#include <memory>

#include "core/compiler/sources/logs/log_index.h"
#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/compiler/timeline/timeline.h"

namespace irscope::dumps {

/// Sections, each standing for its own text without that of its children.
using Pieces = std::vector<const Section*>;

/// Pass managers print only what a pass ran on. A dump's stage is the module as the dumps so far
/// have left it, with each function's newest text in place.
struct Dump {
  LogFilePtr file;
  DumpEntry entry;
  DumpFacts facts;

  /// Its stage is made of the first `rootCount` of these: the module, and then the functions that
  /// it was not known to hold.
  std::shared_ptr<const Pieces> roots;
  size_t rootCount = 0;
  /// Whether its stage is all its own text. Else it is that of `facts.previous`, with `entered` in
  /// place of `left`.
  bool isWhole = false;
  /// It fits nowhere, as the blocks of a loop do not, and the next dump goes on without it.
  bool isAside = false;
  Pieces entered;
  Pieces left;

  /// Adds some of its lines to an excerpt.
  void read(const Stretch& stretch, Excerpt& excerpt, size_t indent = 0) const;
};

/// Finds the place of each dump, without parsing any, and gives the number of sections. The dumps
/// must not move afterwards.
size_t splice(std::vector<Dump>& dumps, const Progress& progress);

/// In the order of the text.
Pieces piecesOf(const std::vector<Dump>& dumps, size_t stage);
Excerpt textOf(const std::vector<Dump>& dumps, size_t stage);

}  // namespace irscope::dumps
