#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/analysis/inquiry.h"
#include "core/compiler/ir/module.h"
#include "core/compiler/ops/infer_context.h"

namespace irscope {

/// One run of inference over a model: the types so far, and where unknown values come from.
class Inference final : public Unknowns {
 public:
  explicit Inference(const Module& module);

  /// Types the entry function.
  void run();
  /// Does so for `inquire`.
  Inquiry inquire(const std::map<std::string, bool>& branches, bool stopsAtForks) &&;

  const std::vector<Type>& typesOf(NodeId node) const { return types_[indexOf(node)]; }
  /// The module's info, brought up to date.
  const ModuleInfo& info() const { return info_; }

  Origin originOfValues(size_t operand, std::string_view what) override;
  Dim fresh(const Origin& origin) override;
  void noteLimit(Dim size, int64_t limit) override;
  void noteNeed(const SizeCondition& condition, std::string_view need) override;
  std::optional<IndexRange> spanOf(size_t operand) override;
  bool isExacting() const override { return inquiry_.has_value(); }

 private:
  /// What keeps a node's values from being known. Later ones are harder to cure, and win.
  enum class Obstacle : uint8_t { Unfolded, InputDims, EarlierUnknown, Parameter, Data };
  struct Provenance {
    Obstacle obstacle = Obstacle::Unfolded;
    /// Set if the values are sizes of an earlier `?`, or come straight from a data-dependent op.
    std::shared_ptr<const Origin> origin;
  };

  const Type* typeOf(Value value) const;
  std::vector<const Type*> operandTypes(const Node& node) const;
  std::vector<Type> inferBlock(const Block& block, const std::vector<Type>& arguments);
  std::vector<Type> inferRegion(const Node& owner, const Block& block,
                                const std::vector<Type>& arguments);
  void inferNode(const Node& node);
  std::vector<Type> resultTypes(const Node& node);
  std::vector<Type> inferOpaque(const Node& node, const std::string& why, bool asksOnnx);
  Type withOrigins(Type type, const Origin& origin);
  Origin inherited(const Node& node, const Origin& own) const;
  Provenance provenanceOf(const Node& node) const;
  void checkStoredTypes(const Node& node);

  void forgetRanges(Type& type);

  // In inference_needs.cpp.
  void narrow(const SizeCondition& condition, std::string_view need);
  Constraint stated(const SizeCondition& condition, std::string_view need) const;
  void noteDataNeed(const SizeCondition& condition, std::string_view need);
  void noteGaps(const Node& node);
  void followSpan(const Node& node);
  std::optional<bool> chooseBranch(const Node& node);

  // In control_flow_inference.cpp.
  std::vector<Type> inferCall(const Node& node);
  std::vector<Type> inferIf(const Node& node);
  std::vector<Type> inferLoop(const Node& node);
  std::vector<Type> inferScan(const Node& node);
  std::vector<Type> inferIterated(const Node& node, std::vector<Type> arguments,
                                  size_t firstCarried, size_t firstYielded, size_t carriedCount);
  Type merge(const Type& a, const Type& b, const Origin& origin);

  const Module& module_;
  ModuleInfo info_;
  /// By node. Empty for an argument that a call left out.
  std::vector<std::vector<Type>> types_;
  std::vector<Provenance> provenance_;
  std::vector<uint32_t> unknownCounts_;
  std::set<std::string> inputSymbols_;
  /// What the symbols have in this round. What it learns goes to `info_`.
  SizeRanges ranges_;
  std::unordered_map<Dim, Dim> plainDims_;
  /// Hashes of the conditions met in this round.
  std::unordered_set<size_t> needsMet_;
  std::unordered_map<NodeId, IndexRange> spans_;
  /// How many branches and loop bodies, which may never run, are around the current node.
  int uncertainDepth_ = 0;
  int loopDepth_ = 0;

  std::optional<Inquiry> inquiry_;
  const std::map<std::string, bool>* branches_ = nullptr;
  bool stopsAtForks_ = false;
  /// The needs that narrowed a range, after which they no longer show.
  std::vector<Constraint> narrowings_;
  const Node* current_ = nullptr;
  int callDepth_ = 0;
  /// Calls and loops visit bodies repeatedly, which nesting multiplies.
  size_t visitsLeft_;
};

}  // namespace irscope
