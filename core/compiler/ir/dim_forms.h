#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "core/compiler/ir/dim.h"

// Ways to take an expression apart, to evaluate it, and to write it for others.

namespace irscope {

using SizeOfSymbol = std::function<int64_t(const std::string&)>;
using NameOfSymbol = std::function<std::string(const std::string&)>;

/// Quicker than `Dim::substitute`. A divisor of 0 counts as 1. It must hold no unknown.
int64_t valueAt(Dim dim, const SizeOfSymbol& sizeOf);

/// With `+ - * //`, `min` and `max`. As in `valueAt`, it never divides by 0. Without `nameOf`
/// it is for people: symbols have their own names, and a broadcast is not written out.
std::string asPython(Dim dim, const NameOfSymbol& nameOf);
/// As `Dim::toString`, with a broadcast written out in `min` and `max`.
std::string asArithmetic(Dim dim);

/// Empty unless it is just one symbol.
std::optional<std::string> symbolOf(Dim dim);
/// The two sizes of a broadcast, if that is all it is.
std::optional<std::pair<Dim, Dim>> sizesOfBroadcast(Dim dim);
/// The size and the number of min(size,number), if that is all it is.
std::optional<std::pair<Dim, int64_t>> partsOfCap(Dim dim);
/// The size and the number of floor(size/number), if that is all it is.
std::optional<std::pair<Dim, int64_t>> partsOfQuotient(Dim dim);
/// Without the minimums that have no effect while `size` is at most `limit`.
Dim withoutCaps(Dim dim, Dim size, int64_t limit);

/// `number` times each of `shared` times `rest`.
struct Factors {
  /// Positive.
  int64_t number = 1;
  Dims shared;
  Dim rest = 1;
};

Factors factorsOf(Dim dim);
/// Its positive terms, and its negative ones with their signs turned.
std::pair<Dim, Dim> sidesOf(Dim dim);

/// Once its symbols have grown past `start` periods, an expression goes on alike in each `period`.
struct Rhythm {
  double start = 0;
  double period = 1;
};

Rhythm rhythmOf(Dim dim);
/// One that serves both.
Rhythm commonRhythm(Rhythm a, Rhythm b);

}  // namespace irscope
