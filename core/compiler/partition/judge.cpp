#include "core/compiler/partition/judge.h"

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/partition/target_rules.h"
#include "core/support/text.h"

namespace irscope {
namespace {

bool names(const OpNames& ops, const Node& node) {
  return std::ranges::count(ops, profileName(node)) > 0;
}

std::string alternatives(const OpNames& ops) { return join(ops, " or "); }

Rule ruleOf(const Condition& condition) {
  const std::string& text = condition.text();
  return text.substr(0, text.find_first_of(" (")).ends_with("dtype") ? Rule::Dtype
                                                                     : Rule::Attribute;
}

std::vector<Value> valuesTouchedBy(const Node& node) {
  std::vector<Value> values = node.operands;
  std::erase(values, Value{});
  for (uint32_t i = 0; i < node.results.size(); ++i) values.push_back(node.result(i));
  return values;
}

/// What all the ops of a model are judged by.
struct Court {
  const Target& target;
  const ShapeReport& shapes;
  UseIndex uses;

  Subject subject(const OpGraph& graph, size_t op) const {
    return {graph.module(), graph.node(op), *graph.intake(), uses};
  }
  Objections judge(const OpGraph& graph) const;
};

/// Gathers the objections to one op.
class Hearing {
 public:
  Hearing(const OpGraph& graph, size_t index, const Court& court)
      : graph_(graph),
        index_(index),
        node_(graph.node(index)),
        subject_(court.subject(graph, index)),
        court_(court),
        target_(court.target),
        rules_(*target_.rules),
        shapes_(court.shapes) {}

  std::vector<Objection> run(bool isInPattern) && {
    const bool isDynamic = checkShapes();
    for (const Condition& requirement : rules_.requirements) require(requirement, {});
    dtypes_ = &rules_.dtypes;
    if (!isInPattern) checkOp();
    // The types of an op that it lacks altogether are beside the point.
    if (std::ranges::none_of(objections_, [](const Objection& o) {
          return o.rejection.rule == Rule::UnsupportedOp;
        }))
      checkDtype();
    if (objections_.empty() && isControlFlow(node_.kind)) checkBodies();
    // What cannot be told for want of sizes adds nothing to the sizes' being unknown.
    if (isDynamic)
      std::erase_if(objections_,
                    [](const Objection& o) { return o.cause.starts_with(kUndecided); });
    return std::move(objections_);
  }

 private:
  static constexpr std::string_view kUndecided = "cannot tell";

  /// `general` words the reason so that it fits every op with the same trouble.
  void object(Answer answer, Rule rule, std::string reason, std::string general = {}) {
    if (answer == Answer::Yes) return;
    if (general.empty()) general = reason;
    objections_.push_back(
        {{node_.id, answer == Answer::No ? rule : Rule::Unknown, std::move(reason)},
         std::move(general)});
  }

  /// Whether it objected.
  bool checkShapes() {
    std::vector<Value> values;
    for (const OpGraph::Input& input : graph_.ops()[index_].inputs) values.push_back(input.value);
    for (uint32_t i = 0; i < node_.results.size(); ++i) values.push_back(node_.result(i));
    for (const Answer worst : {Answer::No, Answer::Unknown})
      for (const Value value : values)
        if (objectToShape(value, worst)) return true;
    return false;
  }

  std::optional<Answer> ownAnswerOnDims() const {
    const auto [first, last] = rules_.ops.equal_range(profileName(node_));
    for (auto entry = first; entry != last; ++entry) {
      const OpRule& rule = entry->second;
      if (rule.dynamicDims && (!rule.when || rule.when->check(subject_).answer == Answer::Yes))
        return rule.dynamicDims;
    }
    return std::nullopt;
  }

  /// Where irscope knows more of a shape than the toolchain would.
  bool objectToUnseenShape(Value value, Answer sought) {
    const Type& type = graph_.module().type(value);
    const Intake::Sight sight = subject_.intake.of(value.node).sight;
    if (sight == Intake::Sight::Sizes || !type.dims) return false;
    const Answer onSizes = ownAnswerOnDims().value_or(rules_.symbolicDims);
    // A size that is open anyway is the better reason. A provider asks only for the operands'
    // ranks.
    const bool lacksRank = sight == Intake::Sight::Nothing && value.node != node_.id &&
                           (!type.isDynamic() || onSizes == Answer::Yes);
    if ((lacksRank ? rules_.unknownRank : type.isDynamic() ? Answer::Yes : onSizes) != sought)
      return false;
    object(sought, Rule::DynamicShape,
           cat("ONNX Runtime would not work out the ", lacksRank ? "rank" : "sizes", " of its ",
               value.node == node_.id ? "result " : "operand ", type.toString(),
               ", which comes of a computed shape"),
           "shapes that ONNX Runtime would not work out");
    return true;
  }

  bool objectToShape(Value value, Answer sought) {
    const Type& type = graph_.module().type(value);
    if (objectToUnseenShape(value, sought)) return true;
    if (!type.isDynamic()) return false;
    const ShapeOrigin* worst = shapes_.worstOf(value.node);
    const ShapeOrigin* born = shapes_.worstOf(
        value.node, [](const ShapeOrigin& origin) { return origin.cause != Cause::Input; });
    const bool isUnknown = type.hasUnknown() && (!worst || born);
    const Answer answer =
        type.kind == TypeKind::Tensor && !type.dims
            ? rules_.unknownRank
            : ownAnswerOnDims().value_or(isUnknown ? rules_.unknownDims : rules_.symbolicDims);
    if (answer != sought) return false;

    const ShapeOrigin* origin = isUnknown ? born : worst;
    std::string reason = cat(value.node == node_.id ? "its result " : "its operand ",
                             type.toString(), " is not static");
    if (origin) reason += ", because of " + describe(graph_.module().node(origin->node));
    if (answer == Answer::Unknown) reason += "; the toolchain may or may not cope";
    object(answer, Rule::DynamicShape, reason,
           origin ? cat("dynamic shapes (cause: ", nameOf(origin->cause), ')') : "dynamic shapes");
    if (origin) objections_.back().rejection.origin = origin->node;
    return true;
  }

  void checkOp() {
    const auto [first, last] = rules_.ops.equal_range(profileName(node_));
    for (auto rule = first; rule != last; ++rule) checkRule(rule->second);
    if (first != last) return;
    const bool isForeign = node_.kind.empty() && graph_.module().isDump();
    if (isForeign || !node_.callee.empty())
      object(Answer::Unknown, {},
             cat("irscope does not know what ", node_.op, " is in ONNX's terms"));
    else if (rules_.unlistedOps == Answer::No)
      object(Answer::No, Rule::UnsupportedOp,
             cat(target_.name, " has no rule for ", profileName(node_)));
    else if (rules_.unlistedOps == Answer::Unknown || standardKind(node_).empty())
      object(Answer::Unknown, {},
             cat("the profile does not say whether ", profileName(node_), " runs"));
  }

  void checkRule(const OpRule& rule) {
    if (rule.when) {
      const Ruling applies = rule.when->check(subject_);
      if (applies.answer == Answer::Unknown) undecided(applies.reason);
      if (applies.answer != Answer::Yes) return;
    }
    if (rule.verdict != Answer::Yes)
      object(rule.verdict, rule.when ? ruleOf(*rule.when) : Rule::UnsupportedOp, verdictOf(rule));
    if (rule.dtypes) dtypes_ = &*rule.dtypes;
    for (const Condition& requirement : rule.requirements) require(requirement, rule.note);
    for (const int64_t operand : rule.constants)
      if (node_.operand(operand) && !isConstantOperand(subject_, operand))
        object(Answer::No, Rule::Attribute, cat("operand ", operand, " is not constant"));
    if (!rule.producers.empty()) checkProducer(rule.producers);
    if (!rule.consumers.empty()) checkConsumer(rule.consumers);
  }

  std::string verdictOf(const OpRule& rule) const {
    // A note says in words what a condition says in symbols.
    const bool isNo = rule.verdict == Answer::No;
    if (isNo && rule.when && !rule.note.empty()) return rule.note;
    const std::string what = !rule.when ? profileName(node_)
                             : rule.note.empty()
                                 ? cat(profileName(node_), " with ", rule.when->text())
                                 : "this " + profileName(node_);
    return cat(isNo ? cat(target_.name, " does not run ", what)
                    : cat("it is not known whether ", what, " runs"),
               rule.note.empty() ? "" : ": ", rule.note);
  }

  void undecided(const std::string& why) {
    object(Answer::Unknown, {}, cat(kUndecided, ": ", why));
  }

  void require(const Condition& requirement, const std::string& note) {
    const Ruling verdict = requirement.check(subject_);
    if (verdict.answer == Answer::Unknown) return undecided(verdict.reason);
    object(verdict.answer, ruleOf(requirement),
           note.empty() ? verdict.reason : cat(verdict.reason, " (", note, ')'),
           note.empty() ? cat("the limit ", requirement.text()) : note);
  }

  void checkDtype() {
    Value first = node_.operand(0);
    if (first && subject_.intake.of(node_.id).isQdqGroup &&
        graph_.module().producer(first).is("DequantizeLinear"))
      first = graph_.module().producer(first).operand(0);
    DType dtype = first ? graph_.module().type(first).dtype : DType::Unknown;
    // LiteRT's ops need not have their data first, so there any float counts.
    if (isFileOp(graph_.module(), node_))
      for (const Value value : valuesTouchedBy(node_))
        if (isFloat(graph_.module().type(value).dtype) && !isFloat(dtype))
          dtype = graph_.module().type(value).dtype;
    if (dtypes_->empty() || dtype == DType::Unknown || std::ranges::count(*dtypes_, dtype) > 0 ||
        (rules_.quantized && isFloat(dtype) && !isFileOp(graph_.module(), node_)))
      return;
    object(Answer::No, Rule::Dtype,
           cat("its input is ", nameOf(dtype), ", not ",
               join(*dtypes_, " or ", [](DType d) { return nameOf(d); })));
  }

  void checkProducer(const OpNames& allowed) {
    std::optional<size_t> producer = index_;
    do {
      const auto& inputs = graph_.ops()[*producer].inputs;
      producer = inputs.empty() ? std::nullopt : inputs.front().producer;
    } while (producer && names(rules_.transparent, graph_.node(*producer)));
    if (producer && names(allowed, graph_.node(*producer))) return;
    object(Answer::No, Rule::Attribute,
           cat("it follows ", producer ? graph_.node(*producer).op : "no op", ", not ",
               alternatives(allowed)),
           "it must follow " + alternatives(allowed));
  }

  void checkConsumer(const OpNames& allowed) {
    const std::vector<size_t>* users = &graph_.ops()[index_].users;
    while (users->size() == 1 && names(rules_.transparent, graph_.node(users->front())))
      users = &graph_.ops()[users->front()].users;
    if (users->size() == 1 && names(allowed, graph_.node(users->front()))) return;
    object(
        Answer::No, Rule::Attribute,
        cat("it feeds ",
            users->size() == 1 ? graph_.node(users->front()).op : counted(std::ssize(*users), "op"),
            ", not one ", alternatives(allowed)),
        "it must feed one " + alternatives(allowed));
  }

  void checkBodies() {
    for (const Region& region : node_.regions) {
      for (std::vector<Objection>& inner :
           court_.judge(OpGraph(graph_.module(), region, graph_.intake()))) {
        if (inner.empty()) continue;
        Rejection& rejection = objections_.emplace_back(std::move(inner.front())).rejection;
        rejection.reason = cat("it holds ", describe(graph_.module().node(rejection.node)), ": ",
                               rejection.reason);
        rejection.node = node_.id;
        return;
      }
    }
  }

  const OpGraph& graph_;
  size_t index_;
  const Node& node_;
  Subject subject_;
  const Court& court_;
  const Target& target_;
  const TargetRules& rules_;
  const ShapeReport& shapes_;
  const std::vector<DType>* dtypes_ = nullptr;
  std::vector<Objection> objections_;
};

/// The ops of the pattern, if it starts at `first`; else none.
std::vector<size_t> matchPattern(const OpGraph& graph, const FusedPattern& pattern, size_t first,
                                 const Court& court) {
  std::vector<size_t> chain{first};
  while (true) {
    if (profileName(graph.node(chain.back())) != pattern.ops[chain.size() - 1]) return {};
    if (chain.size() == pattern.ops.size()) break;
    const std::vector<size_t>& users = graph.ops()[chain.back()].users;
    if (users.size() != 1) return {};
    chain.push_back(users.front());
  }
  const auto feedsLast = [&](const OpGraph::Input& input) {
    return graph.module().producer(input.value).role != Role::Constant &&
           std::ranges::count(graph.ops()[chain.back()].inputs, input.value,
                              &OpGraph::Input::value) > 0;
  };
  const auto holds = [&](const Condition& condition) {
    return condition.check(court.subject(graph, first)).answer == Answer::Yes;
  };
  if (pattern.sharesInput && std::ranges::none_of(graph.ops()[first].inputs, feedsLast)) return {};
  return std::ranges::all_of(pattern.requirements, holds) ? chain : std::vector<size_t>{};
}

Objections Court::judge(const OpGraph& graph) const {
  std::vector<bool> inPattern(graph.size());
  Objections objections;
  objections.reserve(graph.size());
  for (size_t op = 0; op < graph.size(); ++op) {
    prefetchAhead(op, graph.size(), [&](size_t later) { return &graph.node(later); });
    for (const FusedPattern& pattern : target.rules->patterns)
      for (const size_t member : matchPattern(graph, pattern, op, *this)) inPattern[member] = true;
    objections.push_back(Hearing(graph, op, *this).run(inPattern[op]));
  }
  return objections;
}

}  // namespace

Intake intakeFor(const Module& module, const Target& target) {
  return predictIntake(module, target.rules->frontEnd, target.rules->formsQdqGroups);
}

Objections judge(const OpGraph& graph, const Target& target, const ShapeReport& shapes) {
  return Court{target, shapes, UseIndex(graph.module())}.judge(graph);
}

std::string profileName(const Node& node) {
  if (!standardKind(node).empty()) return standardKind(node);
  if (node.op.starts_with(node.domain + '.')) return node.op;
  return node.domain.empty() ? node.op : cat(node.domain, '.', node.op);
}

}  // namespace irscope
