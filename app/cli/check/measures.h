#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace irscope::cli {

/// A figure in a subcommand's JSON, which a gate may limit and a baseline keeps.
struct Measure {
  std::string_view subcommand;
  /// In that JSON, in the JSON of `check`, and in a baseline.
  std::string_view key;
  /// In a sentence.
  std::string_view title;
  /// The gate's key. It starts with `max_` where less is better, else with `min_`.
  std::string_view limit;
  enum class Unit : uint8_t { Count, Share, Error } unit = Unit::Count;

  bool isBetterLow() const { return limit.starts_with("max_"); }
  std::string format(double value) const;
  /// Beyond what another processor's rounding explains.
  bool isWorse(double value, double before) const;
};

std::span<const Measure> allMeasures();

}  // namespace irscope::cli
