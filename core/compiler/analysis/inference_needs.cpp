#include <algorithm>
#include <ranges>

#include "core/compiler/analysis/inference_state.h"
#include "core/compiler/ops/op_def.h"

// The part of inference that gathers what nodes need of sizes.

namespace irscope {
namespace {

struct ForkMet : std::exception {};

size_t hashOfCondition(const SizeCondition& condition) {
  auto hash = static_cast<size_t>(condition.kind);
  for (const Dim dim : {condition.left, condition.right, condition.modulus})
    hash = hash * 1000003 + dim.hash();
  for (const SizeCondition& part : condition.parts) hash = hash * 31 + hashOfCondition(part);
  return hash;
}

bool failsIfChanged(const SizeCondition& condition, const std::function<Dim(Dim)>& change) {
  try {
    return condition.changed(change).isFalse();
  } catch (const Error&) {
    return false;
  }
}

std::optional<Dim> soleValueOf(const Type* type) {
  if (!type || !type->contents || !isInteger(type->dtype)) return std::nullopt;
  if (type->contents->exact.size() == 1) return type->contents->exact.toInts()[0];
  const Dims& values = type->contents->symbolic;
  return values.size() == 1 ? std::optional(values[0]) : std::nullopt;
}

/// Whether it is a row of integers that count up, as a table of positions is.
bool countsUp(const Tensor& data) {
  if (data.size() == 0 || std::ranges::count(data.shape(), data.size()) == 0) return false;
  const std::vector<int64_t> values = data.toInts();
  return std::ranges::adjacent_find(values, [](int64_t a, int64_t b) {
           return a == INT64_MAX || b != a + 1;
         }) == values.end();
}

}  // namespace

void Inference::noteLimit(Dim size, int64_t limit) {
  const std::vector<std::string> symbols = size.symbols();
  if (uncertainDepth_ > 0 || symbols.size() != 1) return;
  const Dim symbol = Dim::symbol(symbols[0]);
  const Dim offset = size.withPlainSymbols() - symbol;
  if (!offset.isStatic() || limit - offset.value() < 1) return;
  std::optional<int64_t>& most = info_.symbolRanges[symbols[0]].most;
  if (most && *most <= limit - offset.value()) return;
  most = limit - offset.value();
  narrow(atMost(symbol, *most), cat("an axis no longer than its table of ", limit));
}

void Inference::noteNeed(const SizeCondition& condition, std::string_view need) {
  if (condition.isTrue() || (uncertainDepth_ > 0 && (!inquiry_ || loopDepth_ == 0))) return;
  if (!needsMet_.insert(hashOfCondition(condition) + uncertainDepth_).second) return;
  if (condition.hasUnknown()) return noteDataNeed(condition, need);
  if (inquiry_)
    (uncertainDepth_ > 0 ? inquiry_->wishes : inquiry_->needs).push_back(stated(condition, need));
  if (uncertainDepth_ > 0) return;
  for (const std::string& symbol : condition.symbols()) {
    const auto known = info_.symbolRanges.find(symbol);
    if (known != info_.symbolRanges.end() && known->second.least > 0) continue;
    const SymbolSizes empty{{symbol, 0}};
    if (!failsIfChanged(condition, [&](Dim dim) { return dim.substitute(empty); })) continue;
    info_.symbolRanges[symbol].least = 1;
    narrow(atLeast(Dim::symbol(symbol), 1), need);
  }
}

void Inference::narrow(const SizeCondition& condition, std::string_view need) {
  if (inquiry_) narrowings_.push_back(stated(condition, need));
}

Constraint Inference::stated(const SizeCondition& condition, std::string_view need) const {
  constexpr size_t kLongestShapes = 100;
  const auto shown = [&](const Type* type) {
    const bool isShape = type->contents && isInteger(type->dtype) && type->dims->size() == 1;
    if (!isShape) return type->toString();
    if (type->contents->exact) return toString(type->contents->exact.toInts());
    return cat('[', join(type->contents->symbolic, ",", [](Dim dim) { return dim.brief(); }), ']');
  };
  std::vector<const Type*> operands = operandTypes(*current_);
  std::erase(operands, nullptr);
  const std::string shapes = current_->regions.empty() ? join(operands, ", ", shown) : "";
  return {current_->id, condition.changed([](Dim dim) { return dim.withPlainSymbols(); }),
          cat(describe(*current_), lineRemarkOf(current_->authorship), " needs ", need,
              shapes.empty() || shapes.size() > kLongestShapes ? "" : "; it gets " + shapes)};
}

void Inference::noteDataNeed(const SizeCondition& condition, std::string_view need) {
  if (!inquiry_ || uncertainDepth_ > 0) return;
  std::set<NodeId> sources;
  for (const Dim dim : condition.dims())
    for (const Origin* origin : dim.origins()) sources.insert(origin->node);
  const Node* finder = sources.size() == 1 ? module_.find(*sources.begin()) : nullptr;
  const auto withNone = [](Dim dim) { return isBareUnknown(dim) ? dim : dim.withUnknownsAs(0); };
  if (finder && hasTrait(*finder, Trait::MayFindNothing) && failsIfChanged(condition, withNone))
    inquiry_->hazards.try_emplace(
        current_->id, cat(describe(*current_), lineRemarkOf(current_->authorship), " fails when ",
                          describe(*finder), " finds nothing: it needs ", need, '.'));
}

void Inference::noteGaps(const Node& node) {
  const std::vector<const Type*> operands = operandTypes(node);
  const bool isDynamic =
      std::ranges::any_of(operands, [](const Type* type) { return type && type->isDynamic(); });
  const auto gap = [&](NodeId id, const auto&... parts) {
    if (!inquiry_->gaps.contains(id)) inquiry_->gaps[id] = cat(parts...);
  };
  const bool takesAnySize = node.is("RandomNormalLike") || node.is("RandomUniformLike");
  if (isDynamic && !takesAnySize && node.callee.empty() && node.regions.empty() &&
      (!node.def || !node.domain.empty() || hasTrait(node, Trait::NeedsMore)))
    gap(node.id, "irscope does not know all that ", describe(node), " needs of its sizes.");
  if (node.is("Reshape") && operands.size() > 1 && operands[1] && operands[1]->contents &&
      std::ranges::any_of(operands[1]->contents->symbolic, isBareUnknown))
    gap(node.id, "A size in the target shape of ", describe(node),
        " is computed in a way that is not checked.");
  if ((node.is("Loop") || node.is("Scan")) && !inquiry_->wishes.empty())
    gap(node.id, "The body of ", describe(node), " needs more, if it runs.");
  for (const Type& type : typesOf(node.id))
    for (const Origin* origin : type.hasUnknown() ? type.origins() : std::vector<const Origin*>{})
      if (const Node* source = module_.find(origin->node))
        gap(source->id, "Sizes that follow from ", describe(*source),
            " are not checked: ", origin->detail, '.');
}

std::optional<IndexRange> Inference::spanOf(size_t operand) {
  const Value value = current_->operand(operand);
  if (!inquiry_ || !value) return std::nullopt;
  if (const auto known = spans_.find(value.node); known != spans_.end()) return known->second;
  if (const auto sole = soleValueOf(typeOf(value)); sole && !isBareUnknown(*sole))
    return IndexRange{*sole, *sole};
  if (provenance_[indexOf(value.node)].obstacle == Obstacle::InputDims)
    inquiry_->gaps.try_emplace(
        current_->id,
        cat("The indices of ", describe(*current_), lineRemarkOf(current_->authorship),
            " follow from sizes in a way that is not checked."));
  return std::nullopt;
}

/// Positions are a Range, or a slice of a stored one, that is shifted, reshaped and repeated on its
/// way to a table.
void Inference::followSpan(const Node& node) {
  spans_.erase(node.id);
  if (node.results.empty() || !isInteger(typesOf(node.id)[0].dtype)) return;
  const auto spanAt = [&](size_t operand) {
    const auto known = spans_.find(node.operand(operand).node);
    return known == spans_.end() ? std::nullopt : std::optional(known->second);
  };
  const auto valueOf = [&](size_t operand) { return soleValueOf(typeOf(node.operand(operand))); };
  const bool keepsAll = (node.def && node.def->fusion == Fusion::View) || node.is("Expand") ||
                        node.is("Tile") || node.is("Transpose") || node.is("Cast");
  const Tensor none;
  try {
    if (node.is("Range") && valueOf(0) && valueOf(1) && valueOf(2) == Dim(1)) {
      spans_[node.id] = {*valueOf(0), *valueOf(1) - 1};
    } else if (const Tensor& row = node.is("Slice") ? module_.producer(node.operand(0)).data : none;
               countsUp(row) && valueOf(1) && lessOrEqual(0, *valueOf(1)) == Answer::Yes &&
               (!node.operand(4) || valueOf(4) == Dim(1)) && typesOf(node.id)[0].dims) {
      const Dim first = *valueOf(1) + row.toInts()[0];
      spans_[node.id] = {first, first + product(*typesOf(node.id)[0].dims) - 1};
    } else if (keepsAll && spanAt(0)) {
      spans_[node.id] = *spanAt(0);
    } else if (node.is("Add") || node.is("Sub")) {
      const size_t side = node.is("Add") && spanAt(1) ? 1 : 0;
      if (!spanAt(side) || !valueOf(1 - side)) return;
      const Dim shift = *valueOf(1 - side) * (node.is("Sub") ? -1 : 1);
      spans_[node.id] = {spanAt(side)->least + shift, spanAt(side)->greatest + shift};
    }
  } catch (const Error&) {
    return;  // The indices then count as not checked.
  }
}

std::optional<bool> Inference::chooseBranch(const Node& node) {
  const Type* type = typeOf(node.operand(0));
  const bool isOfSizes = type && type->contents && type->contents->symbolic.size() == 1 &&
                         !type->contents->symbolic[0].hasUnknown();
  const Dim truth = isOfSizes ? type->contents->symbolic[0] : Dim();
  const Fork fork{
      node.id,
      isOfSizes ? truth.withPlainSymbols().toString() : cat('%', indexOf(node.operand(0).node)),
      !isOfSizes};
  const bool canFork = uncertainDepth_ == 0 && (isOfSizes || callDepth_ == 0);
  const auto chosen = branches_->find(fork.key);
  if (canFork && chosen != branches_->end()) {
    if (isOfSizes)
      noteNeed(
          sameSize(truth, chosen->second ? 1 : 0),
          cat("to take its ", chosen->second ? "then" : "else", " branch, as the other fails"));
    return chosen->second;
  }
  if (canFork && stopsAtForks_) {
    inquiry_->fork = fork;
    throw ForkMet();
  }
  inquiry_->gaps[node.id] = cat("What the branches of ", describe(node), " need is not checked.");
  return std::nullopt;
}

Inquiry Inference::inquire(const std::map<std::string, bool>& branches, bool stopsAtForks) && {
  branches_ = &branches;
  stopsAtForks_ = stopsAtForks;
  info_.symbolRanges.clear();
  inquiry_.emplace();
  try {
    run();
  } catch (const ForkMet&) {
    return std::move(*inquiry_);
  }
  Inquiry inquiry = std::move(*inquiry_);
  inquiry.needs.insert(inquiry.needs.begin(), narrowings_.begin(), narrowings_.end());
  for (const auto& [input, condition] : std::views::reverse(info_.statedSizes))
    if (const Node* node = module_.find(input); node && !condition.isTrue())
      inquiry.needs.insert(
          inquiry.needs.begin(),
          {input, condition, cat("The file limits the sizes of the input '", node->name, '\'')});
  if (!info_.invalidNodes.empty()) {
    const Diagnostic& fault = info_.invalidNodes.front();
    inquiry.needs.push_back(
        {fault.node, anyOf({}), fault.message.substr(0, fault.message.size() - 1)});
  }
  inquiry.types = std::move(types_);
  return inquiry;
}

Inquiry inquire(const Module& module, const std::map<std::string, bool>& branches,
                bool stopsAtForks) {
  return Inference(module).inquire(branches, stopsAtForks);
}

}  // namespace irscope
