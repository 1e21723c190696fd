#pragma once

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// Two compilations, pass against pass.
struct Alignment {
  struct Row {
    /// One is empty where only the other side ran the pass.
    std::optional<size_t> a;
    std::optional<size_t> b;
    /// Of a pair: whether their IR differs in more than the names of values and locations.
    bool differs = false;
  };

  std::vector<Row> rows;

  /// The first pair that differs; null if none does.
  const Row* firstDivergence() const;
};

/// Pairs the stages by their names and functions, keeping the order. Unless `comparesAll`, the IR
/// is compared only up to the first divergence.
Alignment alignStages(const Timeline& a, const Timeline& b, bool comparesAll,
                      const Progress& progress);

/// A sentence or two on where they part.
std::string describe(const Alignment& alignment, const Timeline& a, const Timeline& b);

}  // namespace irscope
