#include <algorithm>
#include <unordered_map>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sources/onnx/spelling.h"

namespace irscope {
namespace {

/// Padded to more, the ops that follow would cost more than the static shape saves.
constexpr int64_t kLargestBound = 1 << 16;

/// The most that the node can find. Empty if that is not a number.
std::optional<int64_t> boundOf(const Module& module, const Node& node, size_t axis) {
  const Dims* data = module.dims(node.operand(node.is("NonMaxSuppression") ? 1 : 0));
  if (!data) return std::nullopt;
  Dim bound = node.is("Compress") && node.attributes.has("axis") ? (*data)[axis] : product(*data);
  if (node.is("NonMaxSuppression")) {
    const Tensor most = knownData(module, node.operand(2));
    if (most.size() != 1 || data->size() != 3) return std::nullopt;
    bound = (*data)[0] * (*data)[1] * minOf((*data)[2], most.toInts()[0]);
  }
  return bound.isStatic() && bound.value() > 0 ? std::optional(bound.value()) : std::nullopt;
}

using RowReaders = std::unordered_map<Dim, std::vector<const Node*>>;

/// For each size with a `?`, the ops that have it on an axis of an operand, in order.
RowReaders rowReadersOf(const Module& module) {
  RowReaders readers;
  for (const Node* node : module.descendants(*module.entry()))
    for (const Value operand : node->operands)
      for (const Dim size :
           operand && node->isOp() ? module.type(operand).dims.value_or(Dims{}) : Dims{})
        if (size.hasUnknown()) readers[size].push_back(node);
  return readers;
}

/// The first op that padding would mislead, as it mixes the rows or counts them; else null.
const Node* firstMisled(const std::vector<const Node*>& readers, Dim count) {
  const auto hasRows = [&](const Type& type) {
    return type.dims && std::ranges::count(*type.dims, count) == 1;
  };
  for (const Node* node : readers) {
    if (hasTrait(*node, Trait::ReadsOnlySizes)) continue;
    const bool keepsRows = std::ranges::all_of(node->results, [&](const Result& result) {
      return result.name.empty() || hasRows(result.type);
    });
    if (!node->def || !keepsRows || node->is("CumSum")) return node;
    if (node->def->arithmetic != Arithmetic::Softmax) continue;
    const Dims& dims = *node->results[0].type.dims;
    if (dims[(node->attributes.integer("axis", -1) + std::ssize(dims)) % std::ssize(dims)] == count)
      return node;
  }
  return nullptr;
}

void padToBound(const Match& match, const Type& type, size_t axis, int64_t bound) {
  Rewriter& rewriter = match.rewriter();
  const Node& node = match.root();
  const auto ints = [&](const char* suffix, const std::vector<int64_t>& values) {
    return match.constant(suffix, Tensor::ofInts(values));
  };
  Node unpadded = node;
  unpadded.results[0].name += ".found";
  unpadded.results[0].declared = nullptr;
  const Value rows{rewriter.insert(node.id, std::move(unpadded)), 0};
  Shape full;
  for (const Dim size : *type.dims) full.push_back(full.size() == axis ? bound : size.value());

  const Value shape = match.op("Shape", ".shape", {rows});
  Shape onAxis(full.size());
  onAxis[axis] = 1;
  const Value missing =
      match.op("Sub", ".missing",
               {ints(".bound", full), match.op("Mul", ".rows", {shape, ints(".on_axis", onAxis)})});
  const Value filler =
      match.op("ConstantOfShape", ".filler", {missing}, {{"value", Tensor(type.dtype, {1})}});
  const Value padded =
      match.op("Concat", ".padded", {rows, filler}, {{"axis", static_cast<int64_t>(axis)}});
  // Other tools cannot tell that the sizes add up to a number.
  rewriter.replace(node.result(), match.op("Reshape", ".bounded", {padded, ints(".bound", full)}));

  const Value count =
      match.op("Gather", "_count", {shape, ints(".axis", {static_cast<int64_t>(axis)})});
  rewriter.update(rewriter.base()->entry()->body().nodes.back(), [&](Node& exit) {
    std::vector<std::string> names = exit.attributes.texts("names");
    names.push_back(rewriter.name(count));
    exit.attributes.set("names", names);
    exit.operands.push_back(count);
  });
}

void boundSizes(Rewriter& rewriter, const Progress& /*progress*/) {
  const ModulePtr module = withTypes(rewriter.base());
  RowReaders readers = rowReadersOf(*module);
  Match::Declines declines;
  for (const NodeId id : module->entry()->body().nodes) {
    const Node& node = module->node(id);
    if (!node.isOp() || !hasTrait(node, Trait::MayFindNothing) || !node.results[0].type.dims)
      continue;
    const Match match(rewriter, "bound-size", rewriter.node(id), declines);
    const Dims& found = *node.results[0].type.dims;
    const size_t axis = std::ranges::find_if(found, &Dim::hasUnknown) - found.begin();
    const bool hasOneOpenSize =
        axis < found.size() && std::ranges::count(found, false, &Dim::isStatic) == 1;
    const auto bound = hasOneOpenSize ? boundOf(*module, node, axis) : std::nullopt;
    if (!bound || *bound > kLargestBound)
      match.decline(cat("no number up to ", kLargestBound, " bounds what it finds"));
    else if (const Node* misled = firstMisled(readers[found[axis]], found[axis]))
      match.decline(cat("padding would change what ", describe(*misled), " computes"));
    else
      match.rewrite({}, [&] { padToBound(match, node.results[0].type, axis, *bound); });
  }
}

FixPass boundSize() {
  return {
      .id = "bound-size",
      .title = "Pad what depends on data to its largest size",
      .fidelity = Fidelity::OtherOutputs,
      .rank = 75,
      .pass = {.summary = "The ops that follow become static. The outputs gain rows of padding, "
                          "and a new output, NODE_count, says how many rows are real.",
               .run = boundSizes},
      .changesSizes = true};
}

const FixRegistration kBoundSize{boundSize};

}  // namespace
}  // namespace irscope
