#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

inline constexpr double kLargestHalf = 65504;

/// Where NaN or infinity first comes in.
struct NonFinite {
  enum class Kind : uint8_t {
    Overflow,  ///< an f16 is infinite where the other side is finite
    Infinity,
    Nan,
  };
  enum class Side : uint8_t { A, Reference, Both };

  /// An index into `Comparison::tensors`.
  size_t tensor = 0;
  Kind kind = Kind::Nan;
  Side side = Side::A;
};

/// "overflow", "inf", "nan"; "model", "reference", "both".
std::string_view nameOf(NonFinite::Kind kind);
std::string_view nameOf(NonFinite::Side side);

/// The first that only one side has, or else the first NaN of both. Infinities that both have are
/// no fault: attention masks are made of them.
std::optional<NonFinite> firstNonFinite(const Comparison& comparison);

/// The first f32 tensor with an element that f16 could not hold.
std::optional<size_t> firstBeyondHalf(const Comparison& comparison);

/// The nodes that `mixed-precision` has to leave in f32.
struct PrecisionFix {
  /// Those to add to `PipelineOptions::keptInF32`, in order of execution. None can be left out.
  std::vector<std::string> nodes;
  /// What they were tried on: the options of the lowered model, or those that lower the f32 one.
  TimelinePtr timeline;
  /// Whether a run with them kept had no NaN or infinity of its own, in any trial.
  bool isVerified = false;
  /// Whether that run was within tolerance too.
  bool matches = false;
};

/// Empty unless the request's `comparison` has a NaN or an infinity in f16 or bf16 on one side
/// only, and there is an f32 model to work from.
std::optional<PrecisionFix> findPrecisionFix(const ComparisonRequest& request,
                                             const Comparison& comparison,
                                             const Progress& progress = Progress::none());

}  // namespace irscope
