#include "core/compiler/sources/logs/readers/dump_builder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

/// Deeper tuples are left untyped: each would copy the types of all those inside it.
constexpr size_t kMaxTupleSize = 4096;

size_t sizeOf(const Type& type, size_t depth = 0) {
  if (depth == kMaxNesting) return kMaxTupleSize;
  size_t size = 1;
  for (const Type& member : type.members) size += sizeOf(member, depth + 1);
  return size;
}

}  // namespace

DumpBuilder::DumpBuilder(const Excerpt& excerpt, Format format, const Progress& progress)
    : excerpt_(excerpt), progress_(progress) {
  info_.format = format;
  info_.isDump = true;
  info_.inferred = true;
  openRegion("body", true);
}

uint32_t DumpBuilder::lineOf(size_t offset) const {
  return excerpt_.lineCount() == 0 ? 0 : excerpt_.lineNumbers[excerpt_.lineAt(offset)];
}

Node& DumpBuilder::create(Role role, std::string_view op, std::string_view text) {
  Node& node = nodes_.add(role, std::string(op));
  node.location.line = lineOf(offsetOf(text));
  lastNode_ = node.id;
  if (indexOf(node.id) % 4096 == 0)
    progress_.report(static_cast<double>(offsetOf(text)) / code().size(), "Reading the dump");
  return node;
}

void DumpBuilder::place(const Node& node) {
  open_.back().region.blocks.back().nodes.push_back(node.id);
}

Node& DumpBuilder::addValue(Role role, std::string_view op, std::string_view text,
                            std::vector<Value> operands) {
  Node& node = create(role, op, text);
  node.operands = std::move(operands);
  node.results.emplace_back();
  place(node);
  return node;
}

Node& DumpBuilder::addTuple(std::vector<Value> members, std::string_view text) {
  Node& tuple = addValue(Role::Structure, kTuple, text, std::move(members));
  Type tupleType{.kind = TypeKind::Tuple};
  size_t size = 0;
  for (const Value member : tuple.operands) {
    size += sizeOf(type(member));
    if (size >= kMaxTupleSize) return tuple;
    tupleType.members.push_back(type(member));
  }
  tuple.results[0].type = std::move(tupleType);
  return tuple;
}

Node& DumpBuilder::addItem(Value tuple, int64_t index, std::string_view text) {
  Node& item = addValue(Role::Structure, kItem, text, {tuple});
  item.attributes.set("index", index);
  const std::vector<Type>& members = type(tuple).members;
  if (index >= 0 && index < std::ssize(members)) item.results[0].type = members[index];
  return item;
}

Node& DumpBuilder::addAlias(Value value, std::string_view text) {
  Node& alias = addValue(Role::Structure, kAlias, text, {value});
  alias.results[0].type = type(value);
  return alias;
}

Node& DumpBuilder::addReturn(std::vector<Value> results, std::string_view text) {
  Node& node = create(Role::Terminator, "return", text);
  node.operands = std::move(results);
  place(node);
  return node;
}

Node& DumpBuilder::addArgument(std::string_view name, Type type, std::string_view text) {
  Node& argument = create(Role::Argument, "argument", text);
  argument.results.push_back({.type = std::move(type)});
  open_.back().region.blocks.back().arguments.push_back(argument.id);
  bindResult(name, argument);
  define(argument, text);
  return argument;
}

void DumpBuilder::openRegion(std::string_view name, bool isFunctionBody) {
  OpenRegion& region = open_.emplace_back();
  region.region = {std::string(name), {Block{}}};
  region.isFunctionBody = isFunctionBody;
}

void DumpBuilder::openBlock(std::string_view label) {
  std::vector<Block>& blocks = open_.back().region.blocks;
  if (!blocks.back().nodes.empty() || !blocks.back().label.empty()) blocks.emplace_back();
  blocks.back().label = label;
}

void DumpBuilder::addSuccessor(std::string_view label) {
  OpenRegion& top = open_.back();
  top.branches.emplace_back(top.region.blocks.size() - 1, label);
}

void DumpBuilder::closeRegion(Node& owner) {
  owner.regions.push_back(popRegion());
  if (owner.role == Role::Function || owner.role == Role::Module)
    functions_.emplace_back(owner.id, indexOf(lastNode_) - indexOf(owner.id));
}

void DumpBuilder::closeFunction(Node& function, std::string_view head) {
  closeRegion(function);
  place(function);
  define(function, understoodFrom(head));
}

DumpBuilder::Checkpoint DumpBuilder::checkpoint() const {
  const size_t placed = open_.back().region.blocks.back().nodes.size();
  return {open_.size(), placed, spans_.size(), skipped_.size(), end_};
}

void DumpBuilder::rollBack(const Checkpoint& checkpoint) {
  while (open_.size() > checkpoint.depth) popRegion();
  open_.back().region.blocks.back().nodes.resize(checkpoint.placed);
  spans_.resize(checkpoint.spans);
  skipped_.resize(checkpoint.skipped);
  end_ = checkpoint.end;
}

Region DumpBuilder::popRegion() {
  OpenRegion top = std::move(open_.back());
  open_.pop_back();
  for (const auto& [name, value] : std::views::reverse(top.shadowed)) names_[name] = value;
  adoptUnbound(top);

  std::vector<Block>& blocks = top.region.blocks;
  std::unordered_map<std::string_view, uint32_t> byLabel;
  if (!top.branches.empty())
    for (uint32_t index = 0; index < blocks.size(); ++index) byLabel[blocks[index].label] = index;
  for (const auto& [from, label] : top.branches) {
    std::vector<uint32_t>& successors = blocks[from].successors;
    const auto to = byLabel.find(label);
    if (to != byLabel.end() && std::ranges::find(successors, to->second) == successors.end())
      successors.push_back(to->second);
  }
  return std::move(top.region);
}

void DumpBuilder::adoptUnbound(OpenRegion& body) {
  if (body.unbound.empty()) return;
  std::vector<NodeId> adopted;
  adopted.reserve(body.unbound.size());
  for (const auto& [name, value] : body.unbound) adopted.push_back(value.node);
  std::ranges::sort(adopted);
  std::vector<NodeId>& arguments = body.region.blocks.front().arguments;
  arguments.insert(arguments.end(), adopted.begin(), adopted.end());
  if (expectsUnbound_) return;
  const Node& first = at(adopted[0]);
  const std::string others =
      adopted.size() == 1 ? "" : cat(", like ", counted(std::ssize(adopted) - 1, "other value"));
  info_.diagnostics.push_back({first.id, first.location.line,
                               cat("Line ", first.location.line, ": ", first.name,
                                   " is used but not defined in the dump", others, ".")});
}

DumpBuilder::OpenRegion& DumpBuilder::functionBody() {
  return *std::find_if(open_.rbegin(), open_.rend(),
                       [](const OpenRegion& region) { return region.isFunctionBody; });
}

void DumpBuilder::bind(std::string_view name, Value value) {
  open_.back().shadowed.emplace_back(name, std::exchange(names_[name], value));
  auto& unbound = functionBody().unbound;
  if (unbound.empty()) return;
  if (const auto standIn = unbound.find(name); standIn != unbound.end()) {
    if (standIn->second == value) return;
    replace(standIn->second, value);
    unbound.erase(standIn);
  }
}

void DumpBuilder::bindResult(std::string_view name, Node& node) {
  node.results[0].name = name;
  if (node.role != Role::Function) node.name = name;
  bind(name, node.result());
}

Value DumpBuilder::find(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? Value{} : found->second;
}

Value DumpBuilder::use(std::string_view name) {
  Value value = find(name);
  if (!value) {
    Value& standIn = functionBody().unbound[name];
    if (!standIn) {
      Node& node = create(Role::Argument, "argument", name);
      node.name = name;
      node.results.push_back({node.name});
      standIn = node.result();
    }
    value = standIn;
  }
  mention(value.node, name);
  if (written_.empty()) return value;
  const auto writer = written_.find(throughAliases(value));
  return writer == written_.end() ? value : writer->second;
}

Value DumpBuilder::throughAliases(Value value) {
  for (size_t step = 0; step < kMaxNesting && at(value.node).op == kAlias; ++step) {
    if (at(value.node).role != Role::Structure) break;
    value = at(value.node).operands[0];
  }
  return value;
}

void DumpBuilder::traceWrites(Node& call) {
  std::vector<int64_t> writes;
  const auto operands = flattened(call, [&](NodeId id) -> const Node& { return at(id); });
  for (size_t index = 0; index < operands.size(); ++index) {
    const Value buffer = throughAliases(operands[index]);
    const Node& producer = at(buffer.node);
    if (!producer.op.ends_with("alloc_tensor") || written_.contains(buffer)) continue;
    written_[buffer] = call.result(call.results.size());
    call.results.push_back(producer.results[buffer.index]);
    writes.push_back(static_cast<int64_t>(index));
  }
  if (!writes.empty()) call.attributes.set(kWrites, std::move(writes));
}

Value DumpBuilder::replaced(Value value) const {
  // Text that is wrong can make the replacements a cycle.
  for (size_t step = 0; step < kMaxNesting; ++step) {
    const auto next = replacements_.find(value);
    if (next == replacements_.end()) break;
    value = next->second;
  }
  return value;
}

void DumpBuilder::define(const Node& node, std::string_view text) {
  text = trim(upToCut(text));
  if (hasListing_)
    spans_.push_back({offsetOf(text), offsetOf(text) + text.size(), node.id, SpanKind::Definition});
  include(text);
}

void DumpBuilder::mention(NodeId node, std::string_view text) {
  if (hasListing_)
    spans_.push_back({offsetOf(text), offsetOf(text) + text.size(), node, SpanKind::Use});
}

void DumpBuilder::include(std::string_view text) {
  end_ = std::max(end_, offsetOf(text) + upToCut(text).size());
}

/// What is never closed runs on into whatever follows the dump.
std::string_view DumpBuilder::upToCut(std::string_view text) const {
  if (!truncated_) return text;
  return text.substr(0, std::max(end_ - std::min(end_, offsetOf(text)), before(text, "\n").size()));
}

void DumpBuilder::skip(std::string_view text, std::string_view reason) {
  progress_.throwIfCancelled();
  text = trim(text);
  const size_t begin = offsetOf(text);
  const bool continues =
      !skipped_.empty() && skipped_.back().end <= begin &&
      trim(code().substr(skipped_.back().end, begin - skipped_.back().end)).empty();
  if (continues)
    skipped_.back().end = begin + text.size();
  else
    skipped_.push_back({begin, begin + text.size(), reason});
}

}  // namespace irscope::dumps
