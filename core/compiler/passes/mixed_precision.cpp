#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/analysis/validity.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/standard/schemas.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/passes/framework/pass.h"
#include "core/support/error.h"

// Each rewrite lowers one op and puts a Cast back to f32 behind it. The next lowered op reads past
// that Cast, which goes once nobody needs it. A lowered tensor keeps its name, unless it is an
// output.

namespace irscope {
namespace {

constexpr std::string_view kLoweringRule = "lower-precision";

/// As converters do it: a mask of -1e38 must not become infinite, nor an epsilon vanish.
Tensor saturated(const Tensor& source, DType dtype) {
  const bool isHalf = dtype == DType::F16;
  const float most = isHalf ? 65504.0F : 0x1.FEp127F;
  const float least = isHalf && source.size() == 1 ? 0x1p-24F : 0;
  Tensor clamped = source.clone();
  for (float& value : clamped.mutableAs<float>())
    if (std::isfinite(value) && value != 0)
      value = std::copysign(std::clamp(std::abs(value), least, most), value);
  return clamped.castTo(dtype);
}

class Lowering {
 public:
  Lowering(Rewriter& rewriter, DType dtype, const std::set<std::string>& kept)
      : rewriter_(rewriter), dtype_(dtype), kept_(kept) {}

  void run(const Progress& progress) {
    const Module& module = *rewriter_.base();
    if (!module.info().inferred) fail("it needs the types, so infer-shapes must run ahead of it");
    for (const Value output : module.resultsOf(module.entry()->body())) outputs_.insert(output);
    for (const Node* original : module.descendants(*module.entry())) {
      progress.throwIfCancelled();
      if (computesSizes(*original)) sizes_.insert(original->id);
      if (original->isOp() && rewriter_.find(original->id)) consider(rewriter_.node(original->id));
    }
  }

 private:
  bool isF32(Value value) const {
    return value && rewriter_.type(value).kind == TypeKind::Tensor &&
           rewriter_.type(value).dtype == DType::F32;
  }

  bool computesSizes(const Node& node) const {
    if (hasTrait(node, Trait::ReadsOnlySizes)) return true;
    const auto isSize = [&](Value value) { return sizes_.contains(value.node); };
    const auto isKnown = [&](Value value) {
      return !value || isSize(value) || rewriter_.base()->constant(value);
    };
    return node.isOp() && std::ranges::any_of(node.operands, isSize) &&
           std::ranges::all_of(node.operands, isKnown);
  }

  /// Null if it is to be lowered.
  const char* whyKeep(const Node& node) const {
    if (kept_.contains(node.op) || kept_.contains(node.name))
      return "it is on the keep-in-fp32 list";
    if (!node.def || standardKind(node).empty())
      return "irscope does not know which types it takes";
    if (sizes_.contains(node.id)) return "it computes sizes, which must stay exact";
    if (hasTrait(node, Trait::Quantiser) || hasTrait(node, Trait::TakesScales))
      return "its scales must stay exact";
    if (familyOf(node) == Family::Control) return "it passes tensors on to other code";
    return nullptr;
  }

  void consider(const Node& node) {
    const bool makesF32 = (node.is("Cast") && isF32(node.result()));
    if (!makesF32 && std::ranges::none_of(node.operands, [&](Value v) { return isF32(v); })) return;
    if (const char* why = whyKeep(node)) return rewriter_.decline(kLoweringRule, node.id, why);

    std::vector<size_t> operands;
    for (size_t i = 0; i < node.operands.size(); ++i)
      if (isF32(node.operand(i)) && operandAccepts(standardKind(node), i, dtype_))
        operands.push_back(i);
    if (operands.empty() && !makesF32)
      return rewriter_.decline(kLoweringRule, node.id,
                               cat("ONNX does not define it for ", nameOf(dtype_)));
    const bool onlyReads = hasTrait(node, Trait::ReadsOnlySizes) || node.is("Cast");
    if (onlyReads && !makesF32 && !lowered_.contains(node.operand(0))) return;
    rewriter_.transact(kLoweringRule, {node.id}, [&] { lower(node, operands); });
  }

  void lower(const Node& node, const std::vector<size_t>& operands) {
    Node changed = node;
    for (const size_t i : operands) changed.operands[i] = lowOf(node.operand(i));
    if (node.is("Cast") && isF32(node.result()))
      changed.attributes.set("to", static_cast<int64_t>(dtype_));
    // An invalid node may stand in a branch that never runs. Its results follow its operands.
    const std::vector<Type> types =
        resultTypesIfValid(rewriter_, changed)
            .value_or(std::vector(node.results.size(), Type::unranked(dtype_)));
    for (uint32_t i = 0; i < node.results.size(); ++i)
      if (isF32(node.result(i)) && types[i].dtype == dtype_)
        widen(node.result(i), changed.results[i]);
    rewriter_.update(node.id, [&](Node& stored) { stored = changed; });
    for (const size_t i : operands) rewriter_.eraseIfUnused(node.operand(i).node);
  }

  Type lowType(Type type) const {
    type.dtype = dtype_;
    type.contents.reset();
    return type;
  }

  /// Gives the users of a result that is being lowered a Cast back to f32.
  void widen(Value value, Result& result) {
    const std::string name = result.name;
    const bool isOutput = outputs_.contains(value);
    if (rewriter_.useCount(value) > 0) {
      const Value wide = addCast(value, DType::F32, name + ".f32");
      rewriter_.replace(value, wide);
      if (!isOutput)
        rewriter_.update(wide.node, [&](Node& cast) { cast.results[0].name += ".f32"; });
      lowered_[wide] = value;
    }
    result = {.name = isOutput ? cat(name, '.', nameOf(dtype_)) : name,
              .type = lowType(result.type)};
  }

  /// It stands beside its operand, where every user can see it.
  Value addCast(Value value, DType to, const std::string& name) {
    Node cast = makeOp("Cast", name, {value}, {{"to", static_cast<int64_t>(to)}});
    if (to == dtype_) cast.results[0].type = lowType(rewriter_.type(value));
    return {rewriter_.insert(value.node, std::move(cast)), 0};
  }

  Value lowOf(Value value) {
    if (const auto known = lowered_.find(value); known != lowered_.end()) return known->second;
    const std::string name = cat(rewriter_.name(value), '.', nameOf(dtype_));
    const Tensor* data = rewriter_.constant(value);
    return lowered_[value] =
               data ? rewriter_.insertConstant(value.node, saturated(*data, dtype_), name)
                    : addCast(value, dtype_, name);
  }

  Rewriter& rewriter_;
  DType dtype_;
  const std::set<std::string>& kept_;
  std::unordered_set<Value> outputs_;
  std::unordered_set<NodeId> sizes_;
  /// For an f32 value, the same in the low precision.
  std::unordered_map<Value, Value> lowered_;
};

Pass mixedPrecision(const PipelineOptions& options) {
  const auto lower = [dtype = options.precision, kept = options.keptInF32](
                         Rewriter& rewriter, const Progress& progress) {
    Lowering(rewriter, dtype, kept).run(progress);
  };
  return reading<&PipelineOptions::precision, &PipelineOptions::keptInF32>(onlyIf(
      options.precision != DType::F32, "a lower precision",
      {"mixed-precision", "Lowers the f32 ops to fp16 or bf16, but for those that are to be kept.",
       lower, Phase::Convert}));
}

const PassRegistration kMixedPrecision{mixedPrecision};

}  // namespace
}  // namespace irscope
