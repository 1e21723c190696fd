#include <algorithm>
#include <unordered_map>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/family.h"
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

using RowReaders = std::unordered_map<NodeId, std::vector<const Node*>>;

bool mentions(const Dims& sizes, NodeId finder) {
  return std::ranges::any_of(sizes, [&](Dim size) {
    return std::ranges::count(size.origins(), finder, &Origin::node) > 0;
  });
}

/// For each op that makes a `?`, the nodes that get it as an axis or as a number, in order.
RowReaders rowReadersOf(const Module& module) {
  RowReaders readers;
  const auto note = [&](const Dims& sizes, const Node* reader) {
    for (const Dim size : sizes)
      for (const Origin* origin : size.origins()) readers[origin->node].push_back(reader);
  };
  for (const Node* node : module.descendants(*module.entry())) {
    for (const Value operand : node->operands) {
      if (!operand) continue;
      const Type& type = module.type(operand);
      if (type.dims) note(*type.dims, node);
      if (type.contents) note(type.contents->symbolic, node);
    }
  }
  return readers;
}

/// Whether it computes with the number of rows, as opposed to shaping a tensor by it.
bool countsRows(const Module& module, const Node& node, NodeId finder) {
  const auto holdsCount = [&](const Type& type) {
    return type.contents && mentions(type.contents->symbolic, finder);
  };
  const bool handsSizesOn =
      !node.results.empty() && node.results[0].type.contents &&
      !node.results[0].type.contents->symbolic.empty() &&
      std::ranges::none_of(node.results[0].type.contents->symbolic, isBareUnknown);
  return !handsSizesOn && !hasTrait(node, Trait::SizedByOperands) &&
         std::ranges::any_of(node.operands,
                             [&](Value value) { return value && holdsCount(module.type(value)); });
}

/// Whether each row of its results follows from that row of its operands alone.
bool keepsRowsApart(const Module& module, const Node& node, Dim count) {
  const auto rowAxisOf = [&](const Type& type) -> std::optional<int64_t> {
    if (!type.dims || std::ranges::count(*type.dims, count) != 1) return std::nullopt;
    return std::ranges::find(*type.dims, count) - type.dims->begin();
  };
  if (!node.def || std::ranges::any_of(node.results, [&](const Result& result) {
        return !result.name.empty() && !rowAxisOf(result.type);
      }))
    return false;
  const Type& data = module.type(node.operand(0));
  const auto axis = rowAxisOf(data);
  if (!axis) return !node.is("CumSum") && !node.kind.starts_with("Scatter");
  if (node.is("Slice")) {
    const Tensor steps = knownData(module, node.operand(4));
    return !node.operand(4) || (steps.size() > 0 && std::ranges::min(steps.toInts()) > 0);
  }
  if (node.def->fusion == Fusion::Elementwise || node.def->fusion == Fusion::View ||
      hasTrait(node, Trait::ReducesAxes) || node.is("Transpose") || node.is("Expand"))
    return true;
  const auto rank = std::ssize(*data.dims);
  const bool worksOnLast = node.def->arithmetic == Arithmetic::Softmax || node.is("TopK") ||
                           node.def->arithmetic == Arithmetic::Normalization;
  const int64_t worked = (node.attributes.integer("axis", worksOnLast ? -1 : 0) + rank) % rank;
  if (node.def->arithmetic == Arithmetic::Normalization) return *axis == 0 && worked > 0;
  if (worksOnLast || node.attributes.has("axis") || node.kind.starts_with("Gather"))
    return worked != *axis;
  return *axis == 0 && rank > 1 && (isHeavy(node) || familyOf(node) == Family::Pooling);
}

/// The first node that padding would mislead, as it mixes the rows or counts them; else null.
const Node* firstMisled(const Module& module, const std::vector<const Node*>& readers,
                        NodeId finder, Dim count) {
  const auto hasRows = [&](Value value) {
    return value && mentions(module.type(value).dims.value_or(Dims{}), finder);
  };
  for (const Node* node : readers) {
    if (countsRows(module, *node, finder)) return node;
    if (node->isOp() && !hasTrait(*node, Trait::ReadsOnlySizes) &&
        std::ranges::any_of(node->operands, hasRows) && !keepsRowsApart(module, *node, count))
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
    else if (const Node* misled = firstMisled(*module, readers[id], id, found[axis]))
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
