#include "core/runtime/accuracy/variant_runs.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/ir/schedule.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

constexpr int64_t kMostKeptBytes = int64_t{3} << 29;

/// Sizes are left out: a variant has to work them out again to be planned as one piece.
std::set<std::string> activationsOf(const Module& module) {
  const Block& body = module.entry()->body();
  std::set<NodeId> varying(body.arguments.begin(), body.arguments.end());
  std::set<std::string> names;
  for (const Node* op : module.ungrouped(body)) {
    if (std::ranges::none_of(valuesReadBy(module, *op),
                             [&](Value value) { return varying.contains(value.node); }))
      continue;
    varying.insert(op->id);
    for (const Result& result : op->results)
      if (result.type.kind == TypeKind::Tensor && result.type.dtype != DType::I64 &&
          result.type.dtype != DType::I32)
        names.insert(result.name);
  }
  return names;
}

/// By names and contents: two rewrites of one origin number their new nodes alike, but need not
/// mean the same.
bool isUnchanged(const Module& variant, const Node& node, const Module& model,
                 const std::map<std::string_view, const Node*>& byResult) {
  const auto namesake = node.results.empty() ? byResult.end() : byResult.find(node.results[0].name);
  if (namesake == byResult.end()) return false;
  const Node& other = *namesake->second;
  const auto isSameValue = [&](Value a, Value b) {
    return a && b ? variant.name(a) == model.name(b) : a == b;
  };
  return node.op == other.op && node.attributes == other.attributes &&
         (node.data.bytes() == other.data.bytes() || node.data == other.data) &&
         std::ranges::equal(node.operands, other.operands, isSameValue);
}

}  // namespace

ModulePtr folded(const ModulePtr& module, const Progress& progress) {
  return afterPass("fold-constants", module, progress);
}

std::unique_ptr<Engine> quickEngineFor(const ModulePtr& module, int threads,
                                       const Progress& progress) {
  return makeEngine(engineNamed("compiled"),
                    afterPass("fuse", afterPass("integer-kernels", module, progress), progress),
                    {.threads = threads});
}

VariantRuns::VariantRuns(ModulePtr model, std::span<const ScoredSample> samples,
                         const Progress& progress)
    : model_(std::move(model)), samples_(samples), engine_(quickEngineFor(model_, 1, progress)) {
  int64_t bytes = 0;
  const Observer observer{activationsOf(*model_),
                          [&](const std::string& name, const Tensor& tensor) {
                            bytes += static_cast<int64_t>(tensor.byteSize());
                            kept_.back()[name] = tensor;
                          }};
  Score score;
  for (const ScoredSample& sample : samples) {
    if (bytes > kMostKeptBytes) break;
    kept_.push_back(sample.inputs);
    for (engine_->start(sample.inputs, observer); engine_->advance(progress);) {
    }
    score.add(engine_->outputs(), sample.wanted, false);
  }
  error_ = score.relativeError();
}

ModulePtr VariantRuns::tailOf(const ModulePtr& variant) const {
  std::map<std::string_view, const Node*> byResult;
  for (const Node* node : model_->ungrouped(model_->entry()->body()))
    if (!node->results.empty()) byResult[node->results[0].name] = node;
  const std::vector<const Node*> nodes = variant->ungrouped(variant->entry()->body());
  std::set<NodeId> changed;
  for (const Node* node : nodes)
    if (!isUnchanged(*variant, *node, *model_, byResult) ||
        std::ranges::any_of(valuesReadBy(*variant, *node),
                            [&](Value value) { return changed.contains(value.node); }))
      changed.insert(node->id);

  Rewriter ir(variant);
  ir.transact("reuse", {}, [&] {
    for (const Node* node : std::views::reverse(nodes)) {
      if (!node->isOp() || changed.contains(node->id) || !ir.find(node->id)) continue;
      // A quantiser that is left to run can fuse with what changed.
      if (node->is("DequantizeLinear")) continue;
      for (const Value value : valuesDefinedBy(*node)) {
        const std::string& name = variant->name(value);
        if (ir.useCount(value) == 0 || !kept_[0].contains(name)) continue;
        const Value input = ir.addInput(name, variant->type(value));
        ir.replace(value, input);
        ir.update(input.node, [&](Node& argument) {
          argument.name = name;
          argument.results[0].declared = std::make_shared<const Type>(variant->type(value));
        });
      }
      ir.eraseIfUnused(node->id);
    }
  });
  return ir.finish().module;
}

double VariantRuns::errorOf(const ModulePtr& variant, const Progress& progress) const {
  const auto engine = quickEngineFor(tailOf(variant), 1, progress);
  Score score;
  for (size_t index = 0; index < kept_.size(); ++index) {
    engine->run(kept_[index], progress);
    score.add(engine->outputs(), samples_[index].wanted, false);
  }
  return score.relativeError();
}

}  // namespace irscope
