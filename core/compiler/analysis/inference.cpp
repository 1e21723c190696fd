#include "core/compiler/analysis/inference.h"

#include <algorithm>

#include "core/compiler/analysis/inference_state.h"
#include "core/compiler/ir/lookup.h"
#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// A stored name says nothing, but a stored number contradicts an input's free symbol.
bool contradicts(const Type& stored, const Type& inferred) {
  if (stored.kind != TypeKind::Tensor || inferred.kind != TypeKind::Tensor) return false;
  if (stored.dtype != inferred.dtype && stored.dtype != DType::Unknown &&
      inferred.dtype != DType::Unknown)
    return true;
  if (!stored.dims || !inferred.dims) return false;
  return !std::ranges::equal(*stored.dims, *inferred.dims, [](Dim said, Dim found) {
    return !said.isStatic() || (!symbolOf(found) && equal(said, found) != Answer::No);
  });
}

}  // namespace

Inference::Inference(const Module& module)
    : module_(module),
      info_(module.info()),
      types_(module.idLimit()),
      provenance_(module.idLimit()),
      unknownCounts_(module.idLimit()),
      visitsLeft_(100 * module.idLimit() + 1'000'000) {
  info_.inferred = true;
}

void Inference::run() {
  const Block& body = module_.entry()->body();
  std::vector<Type> inputs;
  for (const NodeId input : body.arguments) {
    inputs.push_back(module_.type({input, 0}));
    for (const Dim dim : inputs.back().dims.value_or(Dims{}))
      for (const std::string& symbol : dim.symbols()) inputSymbols_.insert(symbol);
  }
  // What one round learns of the symbols' ranges simplifies the sizes of the next.
  constexpr int kMostRounds = 3;
  for (int round = 0; round == 0 || (round < kMostRounds && ranges_ != info_.symbolRanges);
       ++round) {
    ranges_ = info_.symbolRanges;
    info_.invalidNodes.clear();
    info_.staleTypes.clear();
    needsMet_.clear();
    if (inquiry_) inquiry_.emplace();
    std::vector<Type> ranged = inputs;
    for (Type& type : ranged)
      for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis)
        (*type.dims)[axis] = (*type.dims)[axis].within(ranges_);
    inferBlock(body, ranged);
  }
  if (ranges_.empty()) return;
  for (std::vector<Type>& types : types_)
    for (Type& type : types) forgetRanges(type);
}

void Inference::forgetRanges(Type& type) {
  const auto forget = [&](Dim& dim) {
    if (dim.isStatic()) return;
    const auto [entry, isNew] = plainDims_.try_emplace(dim);
    if (isNew) entry->second = dim.withPlainSymbols();
    dim = entry->second;
  };
  if (type.dims) std::ranges::for_each(*type.dims, forget);
  for (Type& member : type.members) forgetRanges(member);
  if (!type.contents || type.contents->symbolic.empty()) return;
  Contents contents = *type.contents;
  std::ranges::for_each(contents.symbolic, forget);
  type.contents = std::make_shared<Contents>(std::move(contents));
}

Dim Inference::fresh(const Origin& origin) {
  const std::pair key{current_->id, unknownCounts_[indexOf(current_->id)]++};
  const auto next = static_cast<uint32_t>(info_.unknownNumbers.size() + 1);
  return Dim::unknown(info_.unknownNumbers.try_emplace(key, next).first->second, origin);
}

Origin Inference::originOfValues(size_t operand, std::string_view what) {
  const Node& node = *current_;
  const Provenance& source = provenance_[indexOf(node.operand(operand).node)];
  if (source.origin) return *source.origin;
  switch (source.obstacle) {
    case Obstacle::Data:
      return {node.id, Cause::Data, cat(what, " depend on tensor values")};
    case Obstacle::Parameter:
      return inherited(node,
                       {node.id, Cause::Parameter, cat(what, " come from unbound parameters")});
    case Obstacle::Unfolded:
      return inherited(node,
                       {node.id, Cause::Foldable, cat(what, " are constant, but not folded")});
    default:
      return {node.id, Cause::Input,
              cat(what, " follow from input sizes in a way that irscope cannot write down")};
  }
}

/// A node whose operand is already dynamic for the same reason only follows from that origin.
Origin Inference::inherited(const Node& node, const Origin& own) const {
  for (const Type* operand : operandTypes(node))
    for (const Origin* earlier : operand ? operand->origins() : std::vector<const Origin*>{})
      if (earlier->cause == own.cause) return *earlier;
  return own;
}

const Type* Inference::typeOf(Value value) const {
  const std::vector<Type>& types = types_[indexOf(value.node)];
  return value.index < types.size() ? &types[value.index] : nullptr;
}

std::vector<const Type*> Inference::operandTypes(const Node& node) const {
  std::vector<const Type*> types;
  types.reserve(node.operands.size());
  for (const Value operand : node.operands) types.push_back(typeOf(operand));
  return types;
}

std::vector<Type> Inference::inferBlock(const Block& block, const std::vector<Type>& arguments) {
  for (size_t i = 0; i < block.arguments.size(); ++i) {
    const size_t index = indexOf(block.arguments[i]);
    types_[index].clear();
    if (i < arguments.size() && arguments[i].isTyped()) types_[index].push_back(arguments[i]);
    provenance_[index] = {Obstacle::Data};
  }
  for (size_t i = 0; const NodeId id : block.nodes) {
    prefetchAhead(i++, block.nodes, module_);
    inferNode(module_.node(id));
  }
  std::vector<Type> results;
  for (const Type* type : operandTypes(module_.node(block.nodes.back())))
    results.push_back(type ? *type : Type{});
  return results;
}

std::vector<Type> Inference::inferRegion(const Node& owner, const Block& block,
                                         const std::vector<Type>& arguments) {
  if (visitsLeft_ < block.nodes.size()) fail("its loops and calls nest too deeply to follow");
  visitsLeft_ -= block.nodes.size();
  std::vector<Type> results = inferBlock(block, arguments);
  current_ = &owner;
  return results;
}

void Inference::inferNode(const Node& node) {
  const size_t index = indexOf(node.id);
  // Each call of a function makes `?`s of its own; a loop's body makes the same ones again.
  if (callDepth_ == 0) unknownCounts_[index] = 0;
  current_ = &node;
  try {
    types_[index] = resultTypes(node);
    if (types_[index].size() < node.results.size())
      fail("it has more results than its body yields");
  } catch (const TooComplex&) {
    current_ = &node;
    types_[index] = inferOpaque(node, "its sizes grow too complex for irscope to follow", false);
  } catch (const Error& error) {
    current_ = &node;
    info_.invalidNodes.push_back({.node = node.id,
                                  .message = cat(describe(node), lineRemarkOf(node.authorship),
                                                 " is invalid: ", error.what(), '.')});
    types_[index] = inferOpaque(node, cat("it is invalid: ", error.what()), false);
  }
  types_[index].resize(node.results.size());
  for (size_t i = 0; i < node.results.size(); ++i)
    if (node.results[i].name.empty()) types_[index][i] = {};
  provenance_[index] = provenanceOf(node);
  if (inquiry_ && node.isOp()) {
    followSpan(node);
    noteGaps(node);
  }
  if (node.isOp() && module_.parent(node.id) == info_.entry) checkStoredTypes(node);
}

std::vector<Type> Inference::resultTypes(const Node& node) {
  if (node.role == Role::Terminator) return {};
  // An engine may have taken a constant's data.
  if (node.role == Role::Constant) return {node.data ? Type::of(node.data) : node.results[0].type};
  if (node.role == Role::Parameter)
    return {inquiry_ && node.data ? Type::of(node.data) : node.results[0].type};
  if (node.role == Role::Group) return inferRegion(node, node.body(), {});
  if (!node.callee.empty()) return inferCall(node);
  if (node.is("If")) return inferIf(node);
  if (node.is("Loop")) return inferLoop(node);
  if (node.is("Scan")) return inferScan(node);
  if (node.def) return InferContext::apply(node.def->infer, node, operandTypes(node), *this);
  return inferOpaque(node,
                     node.attributes.text(kWhyOpaque, "irscope has no shape rule for this op"),
                     !node.kind.empty() || node.domain == "ai.onnx.ml");
}

std::vector<Type> Inference::inferOpaque(const Node& node, const std::string& why, bool asksOnnx) {
  const std::vector<const Type*> operands = operandTypes(node);
  std::vector<Type> types =
      asksOnnx ? inferWithOnnx(module_, node, operands) : std::vector<Type>(node.results.size());
  Origin origin{node.id, Cause::Unknown, why};
  for (const Type* operand : operands) {
    // ONNX's rule gave up for want of sizes, or there is nothing at all to go by.
    const bool explains = operand && (asksOnnx ? operand->hasUnknown() : !!operand->rankOrigin);
    if (explains && origin.node == node.id && !operand->origins().empty())
      origin = *operand->origins().front();
  }
  for (size_t i = 0; i < types.size(); ++i) {
    const auto& stored = node.results[i].declared;
    if (stored && !types[i].dims && (stored->dims || !types[i].isTyped())) types[i] = *stored;
    types[i] = withOrigins(types[i].isTyped() ? types[i] : Type::unranked(DType::Unknown), origin);
  }
  return types;
}

/// Turns what a foreign source left open, or named in its own way, into `?`s of ours.
Type Inference::withOrigins(Type type, const Origin& origin) {
  if (type.rankOrigin) type.rankOrigin = std::make_shared<Origin>(origin);
  const auto isOurs = [&](const std::string& symbol) { return inputSymbols_.contains(symbol); };
  for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
    Dim& dim = (*type.dims)[axis];
    if (isBareUnknown(dim) || !std::ranges::all_of(dim.symbols(), isOurs)) dim = fresh(origin);
    dim = dim.within(ranges_);
  }
  return type;
}

Inference::Provenance Inference::provenanceOf(const Node& node) const {
  if (node.role == Role::Parameter && !inquiry_) return {Obstacle::Parameter};
  const std::vector<Type>& results = typesOf(node.id);
  if (results.empty() || (results[0].contents && results[0].contents->exact)) return {};

  const Type* measured = hasTrait(node, Trait::ReadsOnlySizes) ? typeOf(node.operand(0)) : nullptr;
  if (measured) {
    const auto origins = measured->origins();
    if (origins.empty()) return {Obstacle::InputDims};
    return {Obstacle::EarlierUnknown, std::make_shared<Origin>(*origins.front())};
  }
  for (const Origin* origin : results[0].origins())
    if (origin->node == node.id && origin->cause == Cause::Data &&
        familyOf(node) == Family::Reduction)
      return {Obstacle::Data, std::make_shared<Origin>(*origin)};
  if (!node.regions.empty() || isRandom(node)) return {Obstacle::Data};

  Provenance worst;
  for (const Value operand : node.operands)
    if (provenance_[indexOf(operand.node)].obstacle > worst.obstacle)
      worst = provenance_[indexOf(operand.node)];
  const bool onlyMoves = familyOf(node) == Family::Movement || node.is("Cast");
  const bool movesThem = provenance_[indexOf(node.operand(0).node)].origin == worst.origin;
  if (worst.obstacle == Obstacle::Data && !(onlyMoves && movesThem)) worst.origin = nullptr;
  return worst;
}

void Inference::checkStoredTypes(const Node& node) {
  for (size_t i = 0; i < node.results.size(); ++i) {
    const Result& result = node.results[i];
    const Type& inferred = typesOf(node.id)[i];
    if (result.declared && contradicts(*result.declared, inferred))
      info_.staleTypes.push_back(
          {.node = node.id,
           .message = cat("The file stores '", result.name, "' as ", result.declared->toString(),
                          ", but ", describe(node), " gives ", inferred.toString(), '.')});
  }
}

void inferTypes(Rewriter& rewriter) {
  const Module& module = *rewriter.base();
  Inference inference(module);
  inference.run();

  std::vector<NodeId> outdated;
  const std::vector<const Node*> nodes = module.descendants(*module.entry());
  for (size_t i = 0; const Node* node : nodes) {
    prefetchAhead(i++, nodes);
    const std::vector<Type>& types = inference.typesOf(node->id);
    if (types.size() == node->results.size() &&
        !std::ranges::equal(types, node->results, {}, {}, &Result::type))
      outdated.push_back(node->id);
  }
  if (outdated.empty() && module.info().inferred &&
      module.info().invalidNodes == inference.info().invalidNodes &&
      module.info().symbolRanges == inference.info().symbolRanges &&
      module.info().staleTypes == inference.info().staleTypes)
    return;
  rewriter.transact("infer-types", {}, [&] {
    rewriter.mutableInfo() = inference.info();
    for (const NodeId id : outdated)
      rewriter.update(id, [&](Node& node) {
        for (size_t i = 0; i < node.results.size(); ++i)
          node.results[i].type = inference.typesOf(id)[i];
      });
  });
}

ModulePtr withTypes(const ModulePtr& module) {
  if (hasTypes(*module)) return module;
  Rewriter rewriter(module);
  inferTypes(rewriter);
  return rewriter.finish().module;
}

std::vector<Type> inferResults(const Node& node, std::span<const Type* const> operands) {
  return InferContext::applyAlone(node, operands);
}

}  // namespace irscope
