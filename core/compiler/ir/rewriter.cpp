#include "core/compiler/ir/rewriter.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/support/error.h"
#include "core/support/topological_order.h"

namespace irscope {
namespace {

template <typename T>
void sortUnique(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

struct LimitReached {};

/// Where both have a key, the later one's value stands.
std::shared_ptr<const Notes> mergedNotes(const std::shared_ptr<const Notes>& earlier,
                                         const std::shared_ptr<const Notes>& later) {
  if (!earlier || !later || earlier == later) return later ? later : earlier;
  const auto isNew = [&](const auto& entry) {
    return std::ranges::none_of(later->metadata,
                                [&](const auto& own) { return own.first == entry.first; });
  };
  if (std::ranges::none_of(earlier->metadata, isNew) &&
      (earlier->doc.empty() || !later->doc.empty()))
    return later;
  Notes both = *later;
  if (both.doc.empty()) both.doc = earlier->doc;
  std::ranges::copy_if(earlier->metadata, std::back_inserter(both.metadata), isNew);
  return std::make_shared<Notes>(std::move(both));
}

// Original nodes stand at odd positions, which leaves room ahead of each.
uint32_t positionOfIndex(size_t index) { return 2 * index + 1; }
uint32_t positionAhead(uint32_t position) { return position & ~1U; }

}  // namespace

/// Only their hashes: two names that collide cost no more than a needless suffix.
struct Rewriter::Names {
  absl::flat_hash_set<size_t> hashes;

  bool add(const std::string& name) { return hashes.insert(std::hash<std::string>()(name)).second; }
};

Rewriter::Rewriter(ModulePtr base) : NodeTable(*base), base_(std::move(base)) {}

Rewriter::Index& Rewriter::index() const {
  if (!index_.byNode.empty()) return index_;
  index_.byNode.resize(idLimit());
  for (const NodePtr& owner : nodes_) {
    if (!owner) continue;
    index_.reserveCounts(*owner);
    for (uint32_t r = 0; r < owner->regions.size(); ++r) {
      for (uint32_t b = 0; b < owner->regions[r].blocks.size(); ++b) {
        const Block& block = owner->regions[r].blocks[b];
        for (const NodeId id : block.arguments)
          index_.byNode[indexOf(id)].block = {owner->id, r, b};
        for (size_t i = 0; i < block.nodes.size(); ++i) {
          Slot& slot = index_.byNode[indexOf(block.nodes[i])];
          slot.block = {owner->id, r, b};
          slot.position = positionOfIndex(i);
        }
      }
    }
  }
  for (const NodePtr& user : nodes_)
    if (user) index_.countUses(*user, +1);
  return index_;
}

void Rewriter::Index::reserveCounts(const Node& node) {
  byNode[indexOf(node.id)].firstCount = useCounts.size();
  useCounts.resize(useCounts.size() + node.results.size());
}

void Rewriter::Index::countUses(const Node& node, int change) {
  for (const Value operand : node.operands) {
    if (!operand) continue;
    Slot& slot = byNode[indexOf(operand.node)];
    useCounts[slot.firstCount + operand.index] += change;
    if (change < 0 || uses[slot.lastUse].user == node.id) continue;
    uses.push_back({node.id, slot.lastUse});
    slot.lastUse = uses.size() - 1;
  }
}

std::vector<NodeId> Rewriter::users(Value value) const {
  std::vector<NodeId> found;
  for (uint32_t use = slotOf(value.node).lastUse; use != 0; use = index_.uses[use].previous)
    found.push_back(index_.uses[use].user);
  sortUnique(found);
  std::erase_if(found, [&](NodeId id) {
    const Node* user = find(id);
    return !user || std::ranges::find(user->operands, value) == user->operands.end();
  });
  return found;
}

size_t Rewriter::useCount(Value value) const {
  const uint32_t first = slotOf(value.node).firstCount;
  return index_.useCounts[first + value.index];
}

bool Rewriter::isUnused(NodeId id) const {
  for (uint32_t i = 0; i < node(id).results.size(); ++i)
    if (useCount({id, i}) > 0) return false;
  return true;
}

bool Rewriter::inSameBlock(NodeId a, NodeId b) const { return slotOf(a).block == slotOf(b).block; }

void Rewriter::transact(std::string_view rule, std::vector<NodeId> matched,
                        const std::function<void()>& edits) {
  if (inTransaction_) fail("the rule ", rule, " began inside another rewrite");
  if (history_.rewrites.size() == rewriteLimit_) throw LimitReached();
  lineage_.clear();
  inheritedNotes_ = nullptr;
  authors_.clear();
  for (const NodeId id : matched) {
    const Node& source = node(id);
    if (source.sources.empty() && source.isOp()) lineage_.push_back(id);
    if (source.isOp()) inheritedNotes_ = mergedNotes(inheritedNotes_, source.notes);
    if (source.authorship) authors_.emplace_back(source.op, source.authorship);
    lineage_.insert(lineage_.end(), source.sources.begin(), source.sources.end());
  }
  sortUnique(lineage_);
  history_.rewrites.push_back({.rule = std::string(rule), .matched = std::move(matched)});
  firstNewId_ = idLimit();
  inTransaction_ = true;
  edits();
  sortUnique(current().updated);
  inTransaction_ = false;
}

void Rewriter::runUpTo(size_t count, const std::function<void()>& pass) {
  rewriteLimit_ = count;
  try {
    pass();
  } catch (const LimitReached&) {
    return;
  }
}

void Rewriter::decline(std::string_view rule, NodeId node, std::string reason) {
  history_.declined.push_back({std::string(rule), node, std::move(reason)});
}

NodeId Rewriter::insert(NodeId anchor, Node node) {
  const Slot& slot = slotOf(anchor);
  return allocate(slot.block, positionAhead(slot.position), std::move(node));
}

NodeId Rewriter::append(NodeId owner, Node node) {
  const BlockKey block{owner, 0, 0};
  if (node.role != Role::Argument)
    return allocate(block, positionOfIndex(members(block).size()), std::move(node));
  const NodeId id = allocate(block, 0, std::move(node));
  Node extended = this->node(owner);
  extended.regions[0].blocks[0].arguments.push_back(id);
  store(std::move(extended));
  return id;
}

Value Rewriter::insertConstant(NodeId anchor, Tensor data, std::string name) {
  Node constant;
  constant.role = Role::Constant;
  constant.op = "Constant";
  constant.results.push_back({.name = name, .type = Type::of(data)});
  constant.name = std::move(name);
  constant.data = std::move(data);
  return {insert(anchor, std::move(constant)), 0};
}

NodeId Rewriter::insertCopy(NodeId anchor, const Node& original, const std::string& prefix,
                            std::map<Value, Value>& values) {
  const Slot& slot = slotOf(anchor);
  return copyInto(slot.block, positionAhead(slot.position), original, prefix, values);
}

NodeId Rewriter::copyInto(BlockKey block, uint32_t position, const Node& original,
                          const std::string& prefix, std::map<Value, Value>& values) {
  Node copy = original;
  copy.name = prefix + copy.name;
  for (Result& result : copy.results)
    if (!result.name.empty()) result.name = prefix + result.name;
  for (Value& operand : copy.operands)
    if (const auto mapped = values.find(operand); mapped != values.end()) operand = mapped->second;
  for (Region& region : copy.regions) std::ranges::fill(region.blocks, Block{});
  const NodeId id = allocate(block, position, std::move(copy));
  for (uint32_t i = 0; i < original.results.size(); ++i) values[original.result(i)] = {id, i};
  if (original.regions.empty()) return id;

  Node owner = node(id);
  for (uint32_t r = 0; r < original.regions.size(); ++r) {
    const BlockKey inner{id, r, 0};
    for (const NodeId argument : original.body(r).arguments)
      owner.regions[r].blocks[0].arguments.push_back(
          copyInto(inner, 0, node(argument), prefix, values));
    size_t count = 0;
    for (const NodeId member : sorted({original.id, r, 0}))
      copyInto(inner, positionOfIndex(count++), node(member), prefix, values);
  }
  store(std::move(owner));
  return id;
}

Value Rewriter::addInput(std::string name, Type type) {
  Node input;
  input.role = Role::Argument;
  input.op = "Input";
  input.results.push_back({.name = name, .type = std::move(type)});
  input.name = std::move(name);
  return {append(info_.entry, std::move(input)), 0};
}

void Rewriter::eraseInput(NodeId id) {
  erase(id);
  Node entry = node(info_.entry);
  std::erase(entry.regions[0].blocks[0].arguments, id);
  store(std::move(entry));
}

void Rewriter::update(NodeId id, const std::function<void(Node&)>& change) {
  const Node& before = node(id);
  Node after = before;
  change(after);
  if (after.results.size() != before.results.size() || after.regions != before.regions)
    fail("an update changed the results or the regions of ", describe(before));
  noteUpdate(id);
  if (after.operands != before.operands) {
    index().countUses(before, -1);
    index().countUses(after, +1);
    members(slotOf(id).block);  // Its new operands may stand later.
  }
  store(std::move(after));
}

void Rewriter::replace(Value from, Value to) {
  current().replaced.emplace_back(from, to);
  if (indexOf(to.node) >= firstNewId_) {
    const Result& old = producer(from).results[from.index];
    update(to.node, [&](Node& heir) {
      heir.results[to.index].name = old.name;
      heir.results[to.index].declared = old.declared;
      if (!heir.results[to.index].type.isTyped()) heir.results[to.index].type = old.type;
    });
  }
  for (const NodeId user : users(from))
    if (user != to.node) redirect(user, {{from, to}});
}

void Rewriter::move(NodeId id, NodeId anchor) {
  noteUpdate(id);
  members(slotOf(id).block);
  const Slot& slot = slotOf(anchor);
  place(id, slot.block, positionAhead(slot.position));
}

void Rewriter::erase(NodeId id) {
  if (!isUnused(id)) fail(describe(node(id)), " was erased while in use");
  members(slotOf(id).block);
  std::vector<NodeId> doomed{id};
  for (size_t i = 0; i < doomed.size(); ++i)
    for (const NodeId child : childrenOf(doomed[i])) doomed.push_back(child);
  for (const NodeId victim : doomed) {
    index().countUses(node(victim), -1);
    current().erased.push_back(victim);
    superseded_.push_back(std::move(nodes_[indexOf(victim)]));
  }
}

void Rewriter::eraseIfUnused(NodeId id) {
  std::vector<NodeId> candidates{id};
  while (!candidates.empty()) {
    const Node* candidate = find(candidates.back());
    candidates.pop_back();
    if (!candidate || candidate->role == Role::Argument || candidate->results.empty() ||
        !isUnused(candidate->id) ||
        (candidate->role == Role::Parameter && info_.defaults.contains(candidate->id)))
      continue;
    for (const NodeId source : dependencies(candidate->id)) candidates.push_back(source);
    erase(candidate->id);
  }
}

NodeId Rewriter::group(const std::vector<NodeId>& members, std::string_view op, std::string name) {
  const BlockKey outer = slotOf(members.front()).block;
  uint32_t position = 0;
  for (const NodeId id : members) position = std::max(position, slotOf(id).position);

  Node shell;
  shell.role = Role::Group;
  shell.op = op;
  shell.name = std::move(name);
  shell.regions.push_back({.name = "body", .blocks = {Block{}}});
  const NodeId groupId = allocate(outer, position, std::move(shell));
  const BlockKey inner{groupId, 0, 0};
  for (const NodeId id : members) place(id, inner, slotOf(id).position);

  Node grouped = node(groupId);
  Node yield;
  yield.role = Role::Terminator;
  yield.op = "yield";
  std::map<Value, Value> escaping;
  std::vector<NodeId> outsiders;
  for (const NodeId id : members) {
    for (uint32_t i = 0; i < node(id).results.size(); ++i) {
      std::vector<NodeId> readers = users({id, i});
      std::erase_if(readers, [&](NodeId user) { return ancestorIn(inner, user) != NodeId::None; });
      if (readers.empty()) continue;
      escaping[{id, i}] = grouped.result(grouped.results.size());
      grouped.results.push_back(node(id).results[i]);
      yield.operands.push_back({id, i});
      outsiders.insert(outsiders.end(), readers.begin(), readers.end());
    }
  }
  index().reserveCounts(grouped);
  store(std::move(grouped));
  sortUnique(outsiders);
  for (const NodeId user : outsiders) redirect(user, escaping);
  allocate(inner, position + 2, std::move(yield));
  return groupId;
}

Rewriter::Outcome Rewriter::finish() {
  if (history_.rewrites.empty()) return {base_, std::move(history_)};
  for (const auto& [block, unordered] : editedBlocks_) {
    if (!find(block.owner)) continue;
    Node owner = node(block.owner);
    owner.regions[block.region].blocks[block.block].nodes = sorted(block);
    store(std::move(owner));
  }
  auto module = std::make_shared<Module>();
  static_cast<NodeTable&>(*module) = std::move(static_cast<NodeTable&>(*this));
  return {std::move(module), std::move(history_)};
}

Rewrite& Rewriter::current() {
  if (!inTransaction_) fail("the IR was edited outside a transaction");
  return history_.rewrites.back();
}

NodeId Rewriter::allocate(BlockKey block, uint32_t position, Node node) {
  const auto id = static_cast<NodeId>(idLimit());
  current().created.push_back(id);
  node.id = id;
  node.sources = lineage_;
  if (node.isOp()) node.notes = mergedNotes(inheritedNotes_, node.notes);
  if (node.isOp() && !node.authorship && !authors_.empty()) {
    // A Conv that takes in a BatchNorm is still the Conv's.
    const auto alike = std::ranges::find(authors_, node.op, &Author::first);
    node.authorship = (alike == authors_.end() ? authors_.back() : *alike).second;
  }
  for (Result& result : node.results)
    if (!result.name.empty()) result.name = unusedName(result.name);
  index().byNode.push_back({.block = block});
  index().reserveCounts(node);
  parents_.push_back(block.owner);
  index().countUses(node, +1);
  if (node.role != Role::Argument) place(id, block, position);
  nodes_.push_back(std::make_shared<const Node>(std::move(node)));
  return id;
}

void Rewriter::store(Node node) {
  NodePtr& entry = nodes_[indexOf(node.id)];
  superseded_.push_back(std::exchange(entry, std::make_shared<const Node>(std::move(node))));
}

void Rewriter::noteUpdate(NodeId id) {
  Rewrite& rewrite = current();
  if (indexOf(id) < firstNewId_) rewrite.updated.push_back(id);
}

void Rewriter::redirect(NodeId user, const std::map<Value, Value>& replacements) {
  update(user, [&](Node& changed) {
    for (Value& operand : changed.operands)
      if (const auto found = replacements.find(operand); found != replacements.end())
        operand = found->second;
  });
}

std::string Rewriter::unusedName(const std::string& wanted) {
  if (!names_) {
    names_ = std::make_shared<Names>();
    names_->hashes.reserve(idLimit());
    for (const Node* existing : base_->allNodes())
      for (const Result& result : existing->results) names_->add(result.name);
  }
  std::string name = wanted;
  while (!names_->add(name)) name += cat('_', idLimit());
  return name;
}

void Rewriter::place(NodeId id, BlockKey block, uint32_t position) {
  members(block).push_back(id);
  slotOf(id).block = block;
  slotOf(id).position = position;
  parents_[indexOf(id)] = block.owner;
}

std::vector<NodeId>& Rewriter::members(BlockKey block) {
  const auto [entry, isFirstEdit] = editedBlocks_.try_emplace(block);
  if (isFirstEdit)
    entry->second = node(block.owner).regions[block.region].blocks[block.block].nodes;
  return entry->second;
}

std::vector<NodeId> Rewriter::nodesIn(BlockKey block) const {
  const auto edited = editedBlocks_.find(block);
  if (edited == editedBlocks_.end())
    return node(block.owner).regions[block.region].blocks[block.block].nodes;
  std::vector<NodeId> present = edited->second;
  std::erase_if(present, [&](NodeId id) { return !find(id) || slotOf(id).block != block; });
  sortUnique(present);
  return present;
}

std::vector<NodeId> Rewriter::childrenOf(NodeId id) const {
  std::vector<NodeId> children;
  const std::vector<Region>& regions = node(id).regions;
  for (uint32_t r = 0; r < regions.size(); ++r) {
    for (uint32_t b = 0; b < regions[r].blocks.size(); ++b) {
      for (const NodeId argument : regions[r].blocks[b].arguments) children.push_back(argument);
      for (const NodeId member : nodesIn({id, r, b})) children.push_back(member);
    }
  }
  return children;
}

/// The producers of the operands of a node and of all that it holds.
std::vector<NodeId> Rewriter::dependencies(NodeId id) const {
  std::vector<NodeId> producers;
  std::vector<NodeId> pending{id};
  for (size_t i = 0; i < pending.size(); ++i) {
    for (const Value operand : node(pending[i]).operands)
      if (operand) producers.push_back(operand.node);
    for (const NodeId child : childrenOf(pending[i])) pending.push_back(child);
  }
  return producers;
}

/// The node of `block` that is or holds `id`; else `None`.
NodeId Rewriter::ancestorIn(BlockKey block, NodeId id) const {
  while (id != NodeId::None && slotOf(id).block != block) id = parent(id);
  return id;
}

/// By position, but each node after what it needs.
std::vector<NodeId> Rewriter::sorted(BlockKey block) const {
  std::vector<NodeId> wished = nodesIn(block);
  const auto rankOf = [&](NodeId id) { return std::pair(slotOf(id).position, id); };
  std::ranges::sort(wished, {}, rankOf);

  // Most edits leave every node behind its operands.
  const auto isEarly = [&](NodeId id) {
    const auto isLater = [&](NodeId source) {
      return slotOf(source).block == block && rankOf(source) >= rankOf(id) &&
             node(source).role != Role::Argument;
    };
    return node(id).regions.empty() ? std::ranges::any_of(node(id).operands, isLater, &Value::node)
                                    : std::ranges::any_of(dependencies(id), isLater);
  };
  if (std::ranges::none_of(wished, isEarly)) return wished;

  std::vector<std::vector<size_t>> needs(wished.size());
  for (size_t i = 0; i < wished.size(); ++i)
    for (const NodeId source : dependencies(wished[i]))
      if (const auto found = std::ranges::lower_bound(wished, rankOf(source), {}, rankOf);
          found != wished.end() && *found == source)
        needs[i].push_back(found - wished.begin());

  const TopologicalOrder sorted = sortTopologically(needs);
  if (sorted.cycle) fail("a rewrite made a cycle at ", describe(node(wished[*sorted.cycle])));
  std::vector<NodeId> order;
  order.reserve(wished.size());
  for (const size_t index : sorted.order) order.push_back(wished[index]);
  return order;
}

}  // namespace irscope
