#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// What tidies a model before its ops are placed. docs/targets.md says what each does.
enum class FrontEnd : uint8_t { Irscope, Folding, OnnxRuntime };

/// What a toolchain has made of each node by the time that it asks where the ops go.
class Intake {
 public:
  enum class Fate : uint8_t {
    Kept,
    Folded,      ///< into a constant
    Dropped,     ///< it does nothing, or nothing needs it
    BeforeHost,  ///< it goes with the op that it feeds, as a DequantizeLinear does
    AfterHost,   ///< it goes with the op that feeds it, as a BatchNormalization does
  };

  /// How much of its results' shapes the toolchain works out, where irscope may know them all.
  enum class Sight : uint8_t { Sizes, Rank, Nothing };

  struct Entry {
    Fate fate = Fate::Kept;
    NodeId host = NodeId::None;
    Sight sight = Sight::Sizes;
    /// For each result, as the toolchain has them. Empty where they are irscope's.
    std::vector<std::optional<Dims>> seenDims;
    /// It stands between DequantizeLinears and QuantizeLinears that go with it.
    bool isQdqGroup = false;
    /// A MatMul that has taken in the Add of its bias.
    bool becomesGemm = false;
    /// What is judged in its place, with its id and results: the op that a pattern ending in it
    /// becomes.
    NodePtr standIn;
    /// Of a folded op whose result is not constant to irscope: what the toolchain puts in its
    /// place.
    Tensor replacement;
  };

  /// Every node is kept.
  explicit Intake(const Module& module) : entries_(module.idLimit()) {}

  const Entry& of(NodeId id) const { return entries_[indexOf(id)]; }
  Entry& of(NodeId id) { return entries_[indexOf(id)]; }

  /// Whether an initializer that is also an input counts as a constant.
  bool bindsDefaults = true;

  bool isConstant(const Module& module, Value value) const;

 private:
  std::vector<Entry> entries_;
};

/// Predicts it, for a model with its types. A dump has been through its front end already.
Intake predictIntake(const Module& module, FrontEnd frontEnd, bool formsQdqGroups);

}  // namespace irscope
