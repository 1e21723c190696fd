#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/runtime/comparison/layer_matching.h"
#include "core/runtime/comparison/weight_sketch.h"

namespace irscope {

/// Goes through the layers of `a`, and finds each a partner in `b`. Its own rules are those within
/// a format; `matchAcrossFormats` overrides them.
class LayerMatcher {
 public:
  LayerMatcher(const Layers& a, const Layers& b) : a_(a), b_(b) {}
  virtual ~LayerMatcher() = default;

  /// See `matchLayers`. It may be called once.
  LayerMatches run(const std::vector<LayerMatch>& known);

 protected:
  using Ops = std::vector<const Node*>;

  /// Null if it has none.
  virtual const Node* findPartner(const Node& op);
  /// Of siblings, such as the projections of an attention, where no name tells; null for none.
  virtual const Node* pickByConstants(const Node& op, const Ops& siblings) const;
  virtual std::string kindIn(const Layers& layers, const Node& op) const;
  /// Whether the results of `op` and of another could be the same, as far as their types are known.
  virtual bool mayBeAlike(const Node& op, const Type& ours, const Type& theirs) const;
  virtual Ops usersOf(const Layers& layers, Value value) const;
  /// Two partners' results, each with what the other has folded in.
  virtual LayerMatch afterFolding(const Node& op, LayerMatch results) const;
  virtual void record(const Node& op, const Node& other, LayerMatch results);

  /// The result of the op in that role, if that is all that the value is for; else itself.
  static Value withNext(const Layers& layers, Value value, std::string_view role);
  static bool readAlike(const Node& op, const std::vector<Value>& operands,
                        const std::vector<Value>& wanted);
  static Ops distinct(Ops ops);

  void link(Value ours, Value theirs);
  /// Whether `other` has no partner yet, and could be that of `op`.
  bool isFree(const Node& op, const Node& other) const;
  Ops candidatesByOperands(const Node& op) const;
  const Node* likeliest(const Node& op, const Ops& candidates) const;
  const WeightSketch& sketchOf(const Layers& layers, const Node& op) const;
  /// With just the same attributes and constants.
  const Node* firstIdentical(const Node& op, const Ops& others) const;
  const Node* firstWithWeightsOf(const Node& op, const Ops& others) const;
  /// Picks the trail up again after a stretch that the converter has changed.
  const Node* withSameWeights(const Node& op) const;

  const Layers& a_;
  const Layers& b_;
  std::unordered_map<Value, Value> partners_;
  /// Also the layers' own results, where `partners_` has what is folded into them.
  std::unordered_map<Value, Value> beforeFolding_;
  /// The layers of `b`.
  std::unordered_map<std::string, Ops> byKind_;
  LayerMatches found_;

 private:
  std::set<std::string> rolesOfUsers(const Layers& layers, Value value) const;
  Value endOfFolded(const Layers& layers, Value value, const std::set<std::string>& wanted) const;
  const Node* withSameTerms(const Node& op) const;
  void match(const Node& op, const Node& other);

  mutable std::map<std::pair<const Layers*, NodeId>, WeightSketch> sketches_;
  std::unordered_set<Value> taken_;
  std::unordered_set<NodeId> used_;
};

/// `matchLayers` for models that `crossFormats`.
LayerMatches matchAcrossFormats(const Layers& a, const Layers& b,
                                const std::vector<LayerMatch>& known);

}  // namespace irscope
