#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/size_condition.h"
#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

/// What a fix does to the model's outputs.
enum class Fidelity : uint8_t {
  Exact,
  Approximate,
  OtherOutputs,  ///< it computes less, but no less exactly
  OtherSizes,    ///< it takes or gives other sizes, with the same values where both run
};

/// "exact", "approximate", "other outputs", "other sizes".
std::string_view nameOf(Fidelity fidelity);

/// A rewrite that no compiler does unasked, but that helps a model onto an accelerator.
struct FixPass {
  std::string id;
  std::string title;
  Fidelity fidelity = Fidelity::Exact;
  /// Of two fixes that help alike, the one with the lower rank is offered first.
  int rank = 0;
  /// Its summary describes the fix. It is given the name "fix:ID".
  Pass pass;
  /// The kinds of op that it gets rid of. Empty if that depends on their shapes.
  std::vector<std::string_view> removedKinds;
  /// It changes what the model takes or gives, so it runs before any pass relies on that, and is
  /// checked at several sizes.
  bool changesSizes = false;
  /// The sizes at which it must change no result of the model that it is given. Null for all.
  SizeCondition (*agreement)(const ModulePtr& before) = nullptr;
  /// It gains nothing unless an accelerator refuses something.
  bool needsTarget = false;

  /// The passes after which it runs, unless it `changesSizes`.
  enum class After : uint8_t { Reading, Inference, Optimising };
  After after = After::Optimising;

  bool removes(const Node& node) const;
};

/// The fix that has the toolchain given what our passes leave. Every other one implies it.
inline constexpr std::string_view kSimplifyFix = "simplify";

/// A file of `fixes/` ends with `const FixRegistration kItsFix{itsFix};`.
struct FixRegistration {
  explicit FixRegistration(FixPass (*make)()) noexcept;
};

/// By rank.
const std::vector<FixPass>& fixPasses();
/// Throws an `Error` that lists the ids.
const FixPass& fixPassNamed(const std::string& id);

}  // namespace irscope
