#include "core/compiler/analysis/differences.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr int64_t kMaxSpelledElements = 8;

std::string textOf(const Module& module, Value value) {
  if (!value) return {};
  value = module.throughGroups(value);
  const Node& source = module.producer(value);
  const bool hasResult = value.index < source.results.size();
  const std::string& name =
      hasResult && !module.name(value).empty() ? module.name(value) : source.name;
  if (!holdsData(source) || !hasResult) return name;
  const bool isSpelled =
      source.data && isNumeric(source.data.dtype()) && source.data.size() <= kMaxSpelledElements;
  return cat(source.role == Role::Parameter ? "parameter " : "constant ", name, ' ',
             module.type(value).toString(),
             isSpelled ? ' ' + toString(Attribute(source.data)) : "");
}

/// Where two lists or tensors are abridged alike: the first element that differs.
void pointAtElement(NodeDifference& difference, const Tensor& a, const Tensor& b) {
  if (!a || !b || a.shape() != b.shape() || !isNumeric(a.dtype()) || !isNumeric(b.dtype())) return;
  for (int64_t index = 0; index < a.size(); ++index) {
    if (a.at(index) == b.at(index) || (std::isnan(a.at(index)) && std::isnan(b.at(index))))
      continue;
    difference.from += cat(" with ", a.at(index), " at element ", index);
    difference.to += cat(" with ", b.at(index), " at element ", index);
    return;
  }
}

Tensor elementsOf(const Attribute* attribute) {
  if (const auto* tensor = std::get_if<Tensor>(attribute)) return *tensor;
  if (const auto* list = std::get_if<std::vector<int64_t>>(attribute)) return Tensor::ofInts(*list);
  const auto* list = std::get_if<std::vector<double>>(attribute);
  return list ? Tensor::fromDoubles(DType::F64, {std::ssize(*list)}, *list) : Tensor();
}

class Differ {
 public:
  Differ(const Module& before, const Module& after, const StageDiff::Change& change)
      : before_(before),
        after_(after),
        a_(before.node(change.before)),
        b_(after.node(change.after)),
        what_(", " + change.what + ',') {}

  std::vector<NodeDifference> run() && {
    if (concerns("op")) note({"op", {}, a_.op, b_.op});
    if (concerns("operands")) compareOperands();
    if (concerns("attributes")) compareAttributes();
    if (concerns("type")) compareTypes();
    if (concerns("placement")) note({"placement", {}, placementOf(a_), placementOf(b_)});
    if (concerns("group")) note({"group", {}, groupOf(before_, a_), groupOf(after_, b_)});
    return std::move(found_);
  }

 private:
  bool concerns(std::string_view aspect) const {
    return what_.find(cat(' ', aspect, ',')) != std::string::npos;
  }

  void note(NodeDifference difference) {
    if (difference.from != difference.to) found_.push_back(std::move(difference));
  }

  void compareOperands() {
    for (size_t index = 0; index < std::max(a_.operands.size(), b_.operands.size()); ++index) {
      const Value x = a_.operand(index);
      const Value y = b_.operand(index);
      NodeDifference difference{"operand", cat(index), textOf(before_, x), textOf(after_, y)};
      if (x && y) {
        const Node& was = before_.producer(before_.throughGroups(x));
        const Node& is = after_.producer(after_.throughGroups(y));
        if (difference.from == difference.to && was.data && is.data &&
            was.data.bytes() != is.data.bytes())
          pointAtElement(difference, was.data, is.data);
        // What replaces an op takes over the name of its result.
        if (difference.from == difference.to && was.isOp() && is.isOp()) {
          difference.from += " of " + describe(was);
          difference.to += " of " + describe(is);
        }
      }
      note(std::move(difference));
    }
  }

  void compareAttributes() {
    note({"attribute", "callee", a_.callee, b_.callee});
    std::set<std::string> names;
    for (const Node* node : {&a_, &b_})
      for (const auto& [name, value] : node->attributes) names.insert(name);
    for (const std::string& name : names) {
      const Attribute* x = a_.attributes.find(name);
      const Attribute* y = b_.attributes.find(name);
      NodeDifference difference{"attribute", name, x ? toString(*x) : "", y ? toString(*y) : ""};
      if (difference.from == difference.to)
        pointAtElement(difference, elementsOf(x), elementsOf(y));
      note(std::move(difference));
    }
  }

  void compareTypes() {
    const auto typeOf = [](const Node& node, size_t index) {
      return index < node.results.size() && node.results[index].type.isTyped()
                 ? node.results[index].type.toString()
                 : std::string();
    };
    const size_t count = std::max(a_.results.size(), b_.results.size());
    for (size_t index = 0; index < count; ++index)
      note({"type", count > 1 ? cat(index) : "", typeOf(a_, index), typeOf(b_, index)});
  }

  static std::string placementOf(const Node& node) {
    const Placement& placement = node.placement;
    if (placement.target.empty()) return "CPU";
    return placement.partition < 0 ? placement.target
                                   : cat(placement.target, " #", placement.partition);
  }

  static std::string groupOf(const Module& module, const Node& node) {
    const Node& parent = module.node(module.parent(node.id));
    return parent.role == Role::Group ? describe(parent) : std::string();
  }

  const Module& before_;
  const Module& after_;
  const Node& a_;
  const Node& b_;
  std::string what_;
  std::vector<NodeDifference> found_;
};

}  // namespace

std::vector<NodeDifference> differencesOf(const Module& before, const Module& after,
                                          const StageDiff::Change& change) {
  return Differ(before, after, change).run();
}

std::string describe(const NodeDifference& difference) {
  if (difference.aspect == "values" && difference.from.empty())
    return cat(difference.name, ": ", difference.to);
  // Of a long value, only the stretch where the two part.
  constexpr size_t kShown = 90;
  constexpr size_t kLeadIn = 25;
  const size_t shared =
      std::ranges::mismatch(difference.from, difference.to).in1 - difference.from.begin();
  const auto orNone = [&](const std::string& text) {
    if (text.size() <= 2 * kShown) return text.empty() ? "none" : text;
    const size_t begin = characterStart(text, shared - std::min(shared, kLeadIn));
    const size_t end = characterStart(text, begin + kShown);
    return cat(begin > 0 ? "…" : "", text.substr(begin, end - begin), end < text.size() ? "…" : "");
  };
  return oneLine(cat(difference.aspect, difference.name.empty() ? "" : " ", difference.name, ": ",
                     orNone(difference.from), " → ", orNone(difference.to)));
}

}  // namespace irscope
