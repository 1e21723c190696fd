#include "core/compiler/sources/conversion/draft.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/infer_context.h"
#include "core/support/error.h"

namespace irscope {
namespace {

Node nodeOfRole(Role role, std::string op, std::vector<Result> results = {}) {
  Node node;
  node.role = role;
  node.op = std::move(op);
  node.results = std::move(results);
  return node;
}

}  // namespace

Draft::Draft(Rewriter& ir, const Node& root, std::string_view mainKind)
    : ir_(ir),
      root_(root),
      mainKind_(mainKind),
      firstId_(ir.idLimit()),
      results_(root.results.size()) {}

std::pair<const Node*, uint32_t> Draft::sourceInFile(size_t operand) const {
  const Module& file = *ir_.base();
  const Node* written = file.find(root_.id);
  const Value value = (written ? *written : root_).operand(operand);
  return {file.find(value.node), value.index};
}

bool Draft::isComplexInFile(size_t operand) const {
  const auto [node, result] = sourceInFile(operand);
  return node && node->results[result].declared &&
         node->results[result].declared->dtype == DType::C64;
}

bool Draft::isWanted(size_t result) const {
  return result < root_.results.size() && (result == 0 || ir_.useCount(root_.result(result)) > 0);
}

const Node& Draft::producer(Value value) const {
  if (!value) fail("an operand is missing");
  return isDrafted(value.node) ? entries_[indexOf(value.node) - firstId_].node
                               : ir_.producer(value);
}

const Type& Draft::type(Value value) const {
  static const Type anything = Type::unranked(DType::Unknown);
  const Result& result = producer(value).results[value.index];
  if (!result.type.dims && result.declared && result.declared->dims) return *result.declared;
  return result.type.isTyped() ? result.type : result.declared ? *result.declared : anything;
}

const Dims& Draft::dims(Value value) const {
  if (!type(value).dims) decline("the rank of an operand is not known");
  return *type(value).dims;
}

int64_t Draft::axis(Value value, int64_t axis) const {
  return static_cast<int64_t>(normalizeAxis(axis, std::max<size_t>(dims(value).size(), 1)));
}

int64_t Draft::extent(Value value, int64_t axis) const {
  const Dim size = dims(value)[normalizeAxis(axis, dims(value).size())];
  if (!size.isStatic()) decline("it needs the size ", size.brief(), " to be known; pin it");
  return size.value();
}

const Tensor* Draft::data(Value value) const {
  if (const Tensor& held = producer(value).data) return &held;
  const auto& contents = type(value).contents;
  return contents && contents->exact ? &contents->exact : nullptr;
}

Shape Draft::knownInts(Value value, std::string_view what) const {
  if (!data(value)) decline("its ", what, " are not constant");
  return data(value)->toInts();
}

NodeId Draft::add(Node node) {
  node.id = static_cast<NodeId>(firstId_ + entries_.size());
  return entries_.emplace_back(std::move(node), owner_).node.id;
}

Value Draft::constant(Tensor data, std::string name) {
  Node node = nodeOfRole(Role::Constant, "Constant", {{.type = Type::of(data)}});
  node.name = std::move(name);
  node.data = std::move(data);
  return {add(std::move(node)), 0};
}

Values Draft::ops(size_t resultCount, std::string_view kind, Values operands,
                  Attributes attributes) {
  while (!operands.empty() && !operands.back()) operands.pop_back();
  Node node = makeOp(kind, root_.name, std::move(operands), std::move(attributes));
  node.results.resize(resultCount, node.results[0]);
  std::vector<const Type*> given;
  bool isOnConstants = resultCount == 1 && !hasTrait(node, Trait::Quantiser);
  for (const Value operand : node.operands) {
    given.push_back(operand ? &type(operand) : nullptr);
    // Weights in f16 are to show as such.
    isOnConstants &= !operand || (producer(operand).data && dtype(operand) != DType::F16);
  }
  const std::vector<Type> types = inferResults(node, given);
  if (isOnConstants && types[0].contents && types[0].contents->exact)
    return {constant(types[0].contents->exact)};
  Values results;
  node.name.clear();
  for (size_t i = 0; i < resultCount; ++i) node.results[i] = {.type = types[i]};
  const NodeId id = add(std::move(node));
  for (uint32_t i = 0; i < resultCount; ++i) results.push_back({id, i});
  return results;
}

Value Draft::op(std::string_view kind, Values operands, Attributes attributes) {
  return ops(1, kind, std::move(operands), std::move(attributes))[0];
}

bool Draft::isSame(Value a, Value b) const {
  return a == b || (a && b && producer(a).data && producer(a).data == producer(b).data);
}

Value Draft::shared(std::string_view kind, Values operands, Attributes attributes) {
  const auto isAlike = [&](const Node& other) {
    return other.is(kind) && other.attributes == attributes &&
           std::ranges::equal(other.operands, operands,
                              [&](Value a, Value b) { return isSame(a, b); });
  };
  for (const auto& [node, owner] : entries_)
    if (owner == owner_ && isAlike(node)) return node.result();
  if (!isDrafted(operands.at(0).node))
    for (const NodeId user : ir_.users(operands[0]))
      if (isAlike(ir_.node(user)) && ir_.inSameBlock(user, root_.id)) return {user, 0};
  return op(kind, std::move(operands), std::move(attributes));
}

Value Draft::scan(const Values& states, Value sequence,
                  const std::function<Values(const Values&, Value)>& step) {
  Values operands = states;
  operands.push_back(sequence);
  Node shell = makeOp("Scan", "", operands, {{"num_scan_inputs", int64_t{1}}});
  shell.regions.push_back({"body", {Block{}}});
  shell.results.assign(operands.size(), {});
  const NodeId id = add(std::move(shell));

  owner_ = id;
  Values arguments;
  for (const Value operand : operands) {
    const Dims& whole = dims(operand);
    const Dims own(whole.begin() + (operand == sequence ? 1 : 0), whole.end());
    const Type type = Type::tensor(dtype(operand), own);
    arguments.push_back({add(nodeOfRole(Role::Argument, "Input", {{.type = type}})), 0});
  }
  Node yield = nodeOfRole(Role::Terminator, "yield");
  yield.operands = step({arguments.begin(), arguments.end() - 1}, arguments.back());
  yield.operands.push_back(op("Identity", {yield.operands.front()}));
  add(std::move(yield));
  owner_ = NodeId::None;

  std::vector<Result>& results = entryOf(id).node.results;
  for (size_t i = 0; i < states.size(); ++i) results[i].type = type(arguments[i]);
  results.back().type = results.front().type;
  results.back().type.dims->insert(results.back().type.dims->begin(), dims(sequence).front());
  return {id, static_cast<uint32_t>(states.size())};
}

void Draft::set(Value value, size_t result) {
  if (result < results_.size()) results_[result] = value;
}

void Draft::setTwin(Value value, size_t result) {
  if (isDrafted(value.node)) twins_[value] = result;
}

/// A tensor that is another one over again needs an op to bear its name. Of a Transpose that has
/// met its inverse, nothing is to be left.
void Draft::keepNames() {
  std::set<Value> named;
  for (uint32_t i = 0; i < results_.size(); ++i) {
    Value& value = results_[i];
    if (!isWanted(i)) value = {};
    if (!value && isWanted(i)) decline("irscope does not compute its result ", i);
    if (!value || (isDrafted(value.node) && named.insert(value).second)) continue;
    const bool isOutput = std::ranges::any_of(ir_.users(root_.result(i)), [&](NodeId user) {
      return ir_.node(user).role == Role::Terminator;
    });
    if (isOutput || mainKind_ != "Transpose") value = op("Identity", {value});
  }
}

std::set<NodeId> Draft::neededNodes() const {
  std::set<NodeId> needed;
  std::vector<NodeId> open;
  const auto reach = [&](NodeId id) {
    if (isDrafted(id) && needed.insert(id).second) open.push_back(id);
  };
  for (const Value result : results_) reach(result.node);
  while (!open.empty()) {
    const Node& node = producer({open.back(), 0});
    open.pop_back();
    for (const Value operand : node.operands) reach(operand.node);
    for (size_t i = 0; !node.regions.empty() && i < entries_.size(); ++i)
      if (entries_[i].owner == node.id) reach(entries_[i].node.id);
  }
  return needed;
}

void Draft::name(const std::set<NodeId>& needed) {
  const auto main = std::ranges::find_if(needed, [&](NodeId id) {
    return entryOf(id).node.is(mainKind_) && entryOf(id).owner == NodeId::None;
  });
  const NodeId bearer = main != needed.end() ? *main
                        : results_.empty()   ? NodeId::None
                                             : results_[0].node;
  std::map<std::string, int> counts;
  for (const NodeId id : needed) {
    Node& node = entryOf(id).node;
    const int count = counts[node.op]++;
    const std::string own = !node.name.empty()
                                ? node.name
                                : cat(root_.name, '/', node.op, count > 0 ? cat('_', count) : "");
    node.name = id == bearer ? root_.name : own;
    for (size_t i = 0; i < node.results.size(); ++i)
      node.results[i].name = i == 0 ? own : cat(own, ':', i);
    if (node.role != Role::Terminator) continue;
    std::vector<std::string> names;
    names.reserve(node.operands.size());
    for (const Value operand : node.operands)
      names.push_back(producer(operand).results[operand.index].name);
    node.attributes.set("names", names);
  }
  for (const auto& [value, result] : twins_)
    entryOf(value.node).node.results[value.index].name = root_.results[result].name + ".nchw";
}

std::vector<Type> Draft::commit() {
  keepNames();
  const std::set<NodeId> needed = neededNodes();
  name(needed);
  std::vector<Type> types;
  types.reserve(results_.size());
  for (const Value result : results_) types.push_back(result ? type(result) : Type{});

  ir_.transact(root_.op, {root_.id}, [&] {
    std::map<NodeId, NodeId> ids;
    const auto placed = [&](Value value) {
      return isDrafted(value.node) ? Value{ids.at(value.node), value.index} : value;
    };
    for (const NodeId id : needed) {
      auto& [node, owner] = entryOf(id);
      for (Value& operand : node.operands) operand = placed(operand);
      ids[id] = owner == NodeId::None ? ir_.insert(root_.id, std::move(node))
                                      : ir_.append(ids.at(owner), std::move(node));
    }
    for (const auto& [value, result] : twins_)
      if (needed.contains(value.node))
        ir_.mutableInfo().twins[ir_.name(placed(value))] = {.original = root_.results[result].name,
                                                            .channelsFirst = true};
    for (uint32_t i = 0; i < results_.size(); ++i) {
      if (!results_[i]) continue;
      const Value heir = placed(results_[i]);
      ir_.replace(root_.result(i), heir);
      // Complex numbers have become pairs of reals.
      if (const auto& declared = root_.results[i].declared;
          declared && declared->dtype == DType::C64)
        ir_.update(heir.node, [&](Node& node) { node.results[heir.index].declared = nullptr; });
    }
    ir_.erase(root_.id);
    for (const Value operand : root_.operands) ir_.eraseIfUnused(operand.node);
  });
  return types;
}

}  // namespace irscope
