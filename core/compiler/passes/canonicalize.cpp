#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/slicing.h"
#include "core/compiler/passes/passes.h"
#include "core/compiler/passes/slice_bounds.h"

namespace irscope {
namespace {

bool keepsShape(const Match& match, Value operand) {
  const Dims* before = match.dims(operand);
  const Dims* after = match.dims(match.root().result());
  return before && after && std::ranges::equal(*before, *after, [](Dim a, Dim b) {
           return equal(a, b) == Answer::Yes;
         });
}

bool isFilledWith(const Match& match, Value value, double filler) {
  const Tensor* data = match.rewriter().constant(value);
  return data && isNumeric(data->dtype()) && data->size() <= kMaxContents &&
         std::ranges::all_of(data->toDoubles(), [&](double element) { return element == filler; });
}

bool isView(const Node& node) { return node.def && node.def->fusion == Fusion::View; }

/// The operand that the root gives back unchanged; else no value.
Value passedThrough(const Match& match) {
  const Node& node = match.root();
  const Value first = node.operand(0);
  const auto onlyIf = [&](bool holds) { return holds ? first : Value{}; };
  if (node.is("Identity") || (node.is("Concat") && node.operands.size() == 1)) return first;
  if (isView(node) || node.is("Expand") || node.is("Tile")) return onlyIf(keepsShape(match, first));
  if (node.is("Pad")) return onlyIf(isFilledWith(match, node.operand(1), 0));
  if (node.is("Dropout"))
    return onlyIf((!node.operand(2) || isFilledWith(match, node.operand(2), 0)) &&
                  (node.results.size() == 1 || match.rewriter().useCount(node.result(1)) == 0));
  if (node.is("Cast") || node.is("CastLike")) {
    const DType from = match.rewriter().type(first).dtype;
    return onlyIf(from != DType::Unknown && from == node.results[0].type.dtype);
  }
  if (node.is("Transpose"))
    return onlyIf(node.attributes.has("perm") &&
                  std::ranges::is_sorted(node.attributes.integers("perm")));
  if (node.is("Slice"))
    return onlyIf(keepsShape(match, first) &&
                  (!node.operand(4) || isFilledWith(match, node.operand(4), 1)));

  const bool isSum = node.is("Add") || node.is("Sub");
  if (!isSum && !node.is("Mul") && !node.is("Div")) return {};
  const Value second = node.operand(1);
  if (isFilledWith(match, second, isSum ? 0 : 1) && keepsShape(match, first)) return first;
  const bool commutes = node.is("Add") || node.is("Mul");
  return commutes && isFilledWith(match, first, isSum ? 0 : 1) && keepsShape(match, second)
             ? second
             : Value{};
}

bool dropIdentity(const Match& match) {
  const Value same = passedThrough(match);
  return same && match.replace({}, [&] { return same; });
}

/// Two transposes move the data twice; their composition moves it once.
bool mergeTransposes(const Match& match) {
  const Node* inner = match.producer(match.root().operand(0), "Transpose");
  const Dims* dims = inner ? match.dims(inner->result()) : nullptr;
  if (!dims) return false;
  const auto first = permutationOf(inner->attributes, dims->size());
  auto composed = permutationOf(match.root().attributes, dims->size());
  for (int64_t& axis : composed) axis = first[axis];
  if (match.rewriter().useCount(inner->result()) != 1 && !std::ranges::is_sorted(composed))
    return match.decline("the inner Transpose has other users");
  return match.replace({inner->id}, [&] {
    return match.op("Transpose", "", {inner->operand(0)}, {{"perm", composed}});
  });
}

bool mergeViews(const Match& match) {
  const Node& outer = match.root();
  if (!isView(outer)) return false;
  const Node& inner = match.rewriter().producer(outer.operand(0));
  const Dims* dims = match.dims(outer.result());
  if (!isView(inner) || !inner.operand(0) || !dims) return false;
  if (keepsShape(match, inner.operand(0)))
    return match.replace({inner.id}, [&] { return inner.operand(0); });

  std::vector<int64_t> target;
  for (const Dim size : *dims) target.push_back(size.isStatic() ? size.value() : -1);
  if (std::ranges::count(target, -1) > 1 || std::ranges::count(target, 0) > 0)
    return match.decline("no constant shape describes its result");
  return match.replace({inner.id}, [&] {
    return match.op("Reshape", "",
                    {inner.operand(0), match.constant(".shape", Tensor::ofInts(target))});
  });
}

bool mergeSlices(const Match& match) {
  const Node* inner = match.producer(match.root().operand(0), "Slice");
  if (!inner) return false;
  auto merged = constantBounds(match, *inner);
  const auto outer = constantBounds(match, match.root());
  if (!merged || !outer) return match.decline("the bounds are not all constant");
  for (const auto& axis : *outer)
    if (!merged->insert(axis).second) return match.decline("both slice the same axis");
  return match.replace({inner->id},
                       [&] { return addSlice(match, "", inner->operand(0), *merged); });
}

bool castLikeToCast(const Match& match) {
  const DType to = match.root().results[0].type.dtype;
  if (!isNumeric(to)) return false;
  return match.replace({}, [&] {
    return match.op("Cast", "", {match.root().operand(0)}, {{"to", static_cast<int64_t>(to)}});
  });
}

/// On the last axis, the meaning before opset 13 and today's agree.
bool modernizeSoftmax(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = node.attributes.has("flatten") ? match.dims(node.result()) : nullptr;
  if (!dims || !node.domain.empty() || node.attributes.integer("axis") != std::ssize(*dims) - 1)
    return false;
  return match.rewrite({}, [&] {
    match.rewriter().update(node.id, [](Node& changed) { changed.attributes.erase("flatten"); });
  });
}

/// Conv, then an Add or a Mul by one constant a channel, is one Conv.
bool foldScaleIntoConv(const Match& match) {
  const Node& node = match.root();
  const size_t side = match.producer(node.operand(0), "Conv") ? 0 : 1;
  const Node* conv = match.producer(node.operand(side), "Conv");
  const Tensor* scale = match.rewriter().constant(node.operand(1 - side));
  if (!conv || !scale) return false;
  if (const std::string why = whyNotRescale(match, *conv); !why.empty()) return match.decline(why);

  const Tensor& weights = *match.rewriter().constant(conv->operand(1));
  const int64_t channelAxis = scale->rank() - weights.rank() + 1;
  const bool isPerChannel = channelAxis >= 0 && scale->shape()[channelAxis] == weights.shape()[0] &&
                            scale->size() == weights.shape()[0];
  if (scale->rank() > weights.rank() || (!isPerChannel && scale->size() != 1))
    return match.decline("the constant varies along more than the channels");
  const auto values =
      broadcastTo(scale->reshaped({scale->size()}), {weights.shape()[0]}).toDoubles();
  return match.replace({conv->id}, [&] {
    return node.is("Mul") ? rescaleConv(match, *conv, values, {})
                          : rescaleConv(match, *conv, {}, values);
  });
}

bool inlineTakenBranch(const Match& match) {
  const Node& node = match.root();
  Rewriter& rewriter = match.rewriter();
  const auto contents = node.operand(0) ? rewriter.type(node.operand(0)).contents : nullptr;
  if (!contents || contents->exact.size() != 1) return false;
  const auto taken = std::ranges::find(
      node.regions, contents->exact.at(0) != 0 ? "then_branch" : "else_branch", &Region::name);
  if (taken == node.regions.end()) return false;
  const std::vector<NodeId> members = rewriter.blockNodes(node.id, taken - node.regions.begin());
  if (rewriter.node(members.back()).operands.size() < node.results.size() ||
      !taken->blocks[0].arguments.empty())
    return false;
  return match.rewrite({}, [&] {
    for (size_t i = 0; i + 1 < members.size(); ++i) rewriter.move(members[i], node.id);
    for (uint32_t i = 0; i < node.results.size(); ++i)
      rewriter.replace(node.result(i), rewriter.node(members.back()).operand(i));
  });
}

}  // namespace

Pass canonicalize() {
  return patternPass("canonicalize", "Drops ops that do nothing, and merges chains into one op.",
                     {
                         {"drop-identity", "", dropIdentity},
                         {"constant-if", "If", inlineTakenBranch},
                         foldConstantOp(),
                         {"merge-transposes", "Transpose", mergeTransposes},
                         {"merge-views", "", mergeViews},
                         {"merge-slices", "Slice", mergeSlices},
                         {"castlike-to-cast", "CastLike", castLikeToCast},
                         {"last-axis-softmax", "", modernizeSoftmax},
                         {"bias-into-conv", "Add", foldScaleIntoConv},
                         {"scale-into-conv", "Mul", foldScaleIntoConv},
                     });
}

}  // namespace irscope
