#include <QHashFunctions>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <unordered_set>

#include "core/compiler/ops/traits.h"
#include "core/compiler/syntax/structure.h"
#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/common/viewpoint.h"
#include "views/graph/diagram/builders.h"

namespace irscope {
namespace {

/// Beyond this, a dump's function is taken to receive its weights as arguments.
constexpr size_t kMaxPlainArguments = 8;
constexpr int64_t kMaxShownElements = 4;
constexpr qsizetype kMaxShapeLabel = 200;

struct RegionBlock {
  const Region* region;
  const Block* block;
};

std::vector<RegionBlock> blocksIn(const Module& module, const Scope& scope) {
  std::vector<RegionBlock> blocks;
  for (const Region& region : module.node(scope.owner).regions)
    for (const Block& block : region.blocks) blocks.push_back({&region, &block});
  if (scope.block && *scope.block < blocks.size()) return {blocks[*scope.block]};
  return blocks;
}

bool isAlias(const Node& node) {
  return node.role == Role::Structure && node.operands.size() == 1 &&
         (node.op == dumps::kAlias || node.op == dumps::kItem);
}

/// Looks through groups, aliases and projections, which have no box of their own.
Value sourceOf(const Module& module, Value value) {
  for (size_t steps = 0; value && steps < module.idLimit(); ++steps) {
    value = module.throughGroups(value);
    const Node& node = module.producer(value);
    const Node* parent = module.find(module.parent(node.id));
    Value next;
    if (isAlias(node)) {
      next = node.operands.front();
    } else if (node.role == Role::Argument && parent && parent->role == Role::Group) {
      const auto& arguments = parent->body().arguments;
      next = parent->operand(std::ranges::find(arguments, node.id) - arguments.begin());
    }
    if (!next) break;
    value = next;
  }
  return value;
}

std::vector<Value> inputsOf(const Module& module, const Node& node) {
  std::vector<Value> inputs = node.operands;
  if (!node.regions.empty()) std::ranges::copy(module.captures(node), std::back_inserter(inputs));
  std::erase(inputs, Value{});
  return inputs;
}

/// PyTorch builds each stride and padding as a list.
bool isWrittenInBox(const Module& module, const Node& node) {
  return isLiteral(node) ||
         (node.op.ends_with("ListConstruct") && std::ranges::all_of(node.operands, [&](Value item) {
            return item && module.producer(item).role == Role::Constant;
          }));
}

QString literalLabel(const Module& module, const Node& node) {
  if (node.op.ends_with("ListConstruct"))
    return abridged(qcat('[',
                         join(node.operands, ",",
                              [&](Value item) {
                                return literalLabel(module, module.producer(item)).toStdString();
                              }),
                         ']'),
                    24);
  const Tensor& data = node.data;
  if (data && isNumeric(data.dtype()) && data.size() <= kMaxShownElements && data.rank() <= 1) {
    const std::string values = join(data.toDoubles(), ",", [](double value) {
      return std::abs(value) >= 9e18 && std::abs(value) < 1e19 ? cat(value < 0 ? "-" : "", "max")
                                                               : cat(value);
    });
    return data.rank() == 0 ? qstr(values) : qcat('[', values, ']');
  }
  // Angle brackets tell a shape from a value.
  if (data) return "⟨" + extentsLabel(data.shape()) + "⟩";
  const bool shaped = node.role != Role::Structure && !node.results.empty();
  const std::string shape = shaped ? node.results.front().type.shapeLabel() : "";
  if (!shape.empty()) return qcat("⟨", shape, "⟩");
  if (node.op.starts_with("torch.constant.") && node.attributes.has("value"))
    return abridged(qstr(toString(*node.attributes.find("value"))), 24);
  // Such as metadata["relax.expr.Constant"][7], which says nothing.
  if (node.role == Role::Constant && node.name.starts_with("meta")) return "const";
  return abridged(qstr(node.name), 24);
}

bool soundsLikeWeight(std::string_view name) {
  constexpr std::array kEndings{"weight", "bias", "gamma", "beta", "_mean", "_var"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

GraphBox boxFor(const Node& node) {
  GraphBox box{
      .node = node.id, .family = familyOf(node), .title = qstr(node.op), .name = qstr(node.name)};
  if (!node.callee.empty()) box.lines.push_back({qstr(node.callee), Tone::Accent});
  if (node.attributes.has(dumps::kComputes))
    box.lines.push_back({qstr(node.attributes.text(dumps::kComputes)), Tone::Normal});
  for (const std::string& loop : node.attributes.texts(dumps::kLoops))
    box.lines.push_back({qstr(loop)});
  if (node.role == Role::Structure) box.kind = BoxKind::Structure;
  if (node.role == Role::Argument) box.title = std::exchange(box.name, {});
  if (node.role == Role::Argument || node.role == Role::Terminator) box.kind = BoxKind::Port;
  box.key = qHashMulti(0, box.title, box.name);
  if (node.authorship && node.authorship->isWholeModule) box.name = qstr(labelOf(node));
  return box;
}

class DataFlowBuilder {
 public:
  DataFlowBuilder(Diagram& diagram, const Progress& progress)
      : diagram_(diagram),
        snapshot_(*diagram.snapshot),
        module_(snapshot_.module()),
        progress_(progress) {}

  void build(Folding folding) {
    const std::vector<RegionBlock> blocks = blocksIn(module_, diagram_.scope);
    for (const auto [region, block] : blocks)
      if (folding.allocations)
        bookkeeping_.merge(findBookkeeping(module_, snapshot_.uses, module_.ungrouped(*block)));
    for (const auto [region, block] : blocks)
      if (folding.quantisers) findQuantisers(*block);
    for (const auto [region, block] : blocks) addBoxes(*region, *block);
    for (const auto& [box, inputs] : pending_) connect(box, inputs);
    for (const auto [region, block] : blocks) mapHiddenNodes(*block);
    if (snapshot_.changes) addGhosts(*snapshot_.changes);
  }

 private:
  uint32_t addNode(GraphBox box, std::vector<Value> inputs) {
    box.mark = snapshot_.markOf(box.node);
    diagram_.boxIndices.try_emplace(box.node, diagram_.boxes.size());
    return pending_.emplace_back(diagram_.add(std::move(box)), std::move(inputs)).first;
  }

  /// One that the pass on show has touched keeps its box, and so does one that leads nowhere.
  void findQuantisers(const Block& block) {
    const auto isGiven = [&](Value value) { return !value || isLiteral(module_.producer(value)); };
    for (const Node* node : module_.ungrouped(block))
      if (hasTrait(*node, Trait::Quantiser) && node->results.size() == 1 && node->operand(0) &&
          std::ranges::all_of(node->operands | std::views::drop(1), isGiven) &&
          module_.node(module_.parent(node->id)).op != kFusedGroup &&
          snapshot_.markOf(node->id) == Mark::None && !snapshot_.uses.users(node->id).empty())
        quantisers_.insert(node->id);
  }

  /// The value above the folded quantisers that `value` comes through. They go with the op that
  /// computes it, else with `user`.
  Value aboveQuantisers(Value value, uint32_t user, QString& quantisedTo) {
    std::vector<NodeId> passed;
    while (value && quantisers_.contains(value.node) && passed.size() <= quantisers_.size()) {
      const Node& quantiser = module_.node(passed.emplace_back(value.node));
      for (const Value end : {quantiser.operand(0), value})
        if (const DType dtype = module_.type(end).dtype;
            dtype != DType::Unknown && (!isFloat(dtype) || bitWidth(dtype) <= 8))
          quantisedTo = qstr(nameOf(dtype));
      if (quantisedTo.isEmpty()) quantisedTo = "QDQ";
      value = shownSourceOf(quantiser.operand(0));
    }
    const GraphBox* source = passed.empty() ? nullptr : diagram_.boxOf(value.node);
    const bool isOfOp = source && source->kind == BoxKind::Op && source->node == value.node;
    const uint32_t host = isOfOp ? diagram_.indexOfBox(*source) : user;
    for (const NodeId quantiser : passed) {
      if (!diagram_.boxIndices.try_emplace(quantiser, host).second) continue;
      GraphBox& box = diagram_.boxes[host];
      if (box.withQuantisers.empty()) box.withQuantisers.push_back(box.node);
      box.withQuantisers.push_back(quantiser);
    }
    return value;
  }

  bool isWeight(const Block& block, NodeId argument) const {
    if (!module_.isDump() || block.arguments.size() <= kMaxPlainArguments) return false;
    const auto& users = snapshot_.uses.users(argument);
    if (argument == block.arguments.front() || users.size() > 2 || snapshot_.originAt(argument))
      return false;
    return std::ranges::none_of(users, [&](NodeId id) {
      const Node& user = module_.node(id);
      return user.role == Role::Terminator || (user.isOp() && user.operand(0).node == argument &&
                                               !soundsLikeWeight(module_.node(argument).name));
    });
  }

  void addBoxes(const Region& region, const Block& block) {
    for (const NodeId argument : block.arguments) {
      if (isWeight(block, argument)) {
        weights_.insert(argument);
      } else {
        addNode(boxFor(module_.node(argument)), {});
      }
    }
    for (const Node* node : module_.ungrouped(block)) {
      // What has neither operands nor users is a statement, not a literal.
      const bool isStatement =
          node->role == Role::Structure && snapshot_.uses.users(node->id).empty();
      if (node->role == Role::Terminator) {
        addOutputs(region, *node);
      } else if (!isAlias(*node) && !bookkeeping_.contains(node->id) &&
                 !quantisers_.contains(node->id) &&
                 (isStatement || !isWrittenInBox(module_, *node))) {
        addNode(opBox(*node), inputsOf(module_, *node));
      }
    }
  }

  GraphBox opBox(const Node& node) {
    GraphBox box = boxFor(node);
    box.inside = scopeInside(module_, node);
    if (const ShapeOrigin* origin = node.isDynamic() ? snapshot_.originAt(node.id) : nullptr) {
      box.isOrigin = true;
      box.lines.push_back({qcat("? starts here: ", nameOf(origin->cause)), Tone::Unknown});
    }
    if (!node.placement.target.empty()) box.partition = std::max(node.placement.partition, 0);
    for (const Node* group = module_.find(module_.parent(node.id));
         group && group->role == Role::Group; group = module_.find(module_.parent(group->id))) {
      diagram_.boxIndices.try_emplace(group->id, diagram_.boxes.size());
      if (group->op != kPartitionGroup) {
        box.fusedGroup = group->id;
      } else if (box.partition < 0) {
        box.partition = partitions_.try_emplace(group->id, partitions_.size()).first->second;
      }
    }
    return box;
  }

  void addOutputs(const Region& region, const Node& terminator) {
    GraphBox box = boxFor(terminator);
    box.name = module_.node(diagram_.scope.owner).regions.size() > 1 ? qstr(region.name) : "";
    const std::vector<std::string> names = terminator.attributes.texts("names");
    if (names.empty() || names.size() != terminator.operands.size()) {
      if (!terminator.operands.empty()) addNode(box, inputsOf(module_, terminator));
      return;
    }
    for (size_t index = 0; index < names.size(); ++index) {
      box.title = qstr(names[index]);
      box.key = qHash(box.title);
      addNode(box, {terminator.operands[index]});
    }
  }

  /// What a folded call of a kernel gives, the kernel gives.
  Value shownSourceOf(Value value) const {
    value = sourceOf(module_, value);
    if (!bookkeeping_.contains(value.node)) return value;
    const Value first = module_.producer(value).operand(0);
    return first && module_.producer(first).role == Role::Group ? sourceOf(module_, first) : value;
  }

  void connect(uint32_t box, const std::vector<Value>& inputs) {
    QString literals;
    Tone literalTone = Tone::Muted;
    std::set<Value> linked;
    for (const Value input : inputs) {
      QString quantisedTo;
      const Value value = aboveQuantisers(shownSourceOf(input), box, quantisedTo);
      if (!value) continue;
      const Node& source = module_.producer(value);
      if (bookkeeping_.contains(source.id)) {
        if (source.attributes.has("offset") && !module_.isDump())
          diagram_.boxes[box].lines.push_back({qcat(byteSize(source.attributes.integer("bytes")),
                                                    " at ", source.attributes.integer("offset"))});
      } else if (isWrittenInBox(module_, source) || weights_.contains(source.id)) {
        literals += (literals.isEmpty() ? "" : " ") + literalLabel(module_, source) + quantisedTo;
        if (source.role == Role::Parameter) literalTone = Tone::Warning;
        diagram_.boxIndices.try_emplace(source.id, box);
      } else if (linked.insert(value).second) {
        link(boxOrStub(source), box, input, value);
        diagram_.links.back().quantisedTo = quantisedTo;
      }
    }
    auto& lines = diagram_.boxes[box].lines;
    if (!literals.trimmed().isEmpty()) lines.insert(lines.begin(), {literals, literalTone});
  }

  void link(uint32_t from, uint32_t to, Value used, Value source) {
    Link& link = diagram_.links.emplace_back(from, to);
    for (const Value value : {used, source}) {
      if (!hasTypes(module_) || value.index >= module_.producer(value).results.size()) continue;
      const Type& type = module_.type(value);
      link.label = abridged(qstr(type.shapeLabel()), kMaxShapeLabel);
      link.tone = toneOf(type);
      link.isOfSizes = type.contents && !type.contents->symbolic.empty();
      if (type.isTyped()) return;
    }
  }

  /// A value from an outer scope gets a stub.
  uint32_t boxOrStub(const Node& node) {
    if (const auto own = diagram_.boxIndices.find(node.id); own != diagram_.boxIndices.end())
      return own->second;
    const auto [stub, isNew] = stubs_.try_emplace(node.id, diagram_.boxes.size());
    const QString title = qstr(node.name.empty() ? node.op : node.name);
    if (isNew)
      diagram_.add(
          {.kind = BoxKind::Stub, .node = node.id, .title = "from " + title, .key = qHash(title)});
    return stub->second;
  }

  void mapHiddenNodes(const Block& block) {
    for (const Node* node : module_.ungrouped(block)) {
      const auto served = bookkeeping_.find(node->id);
      if (!isAlias(*node) && served == bookkeeping_.end()) continue;
      const auto source = diagram_.boxIndices.find(
          isAlias(*node) ? shownSourceOf(node->operand(0)).node : served->second);
      if (source != diagram_.boxIndices.end())
        diagram_.boxIndices.try_emplace(node->id, source->second);
    }
  }

  std::vector<const Node*> opsBefore(const Changes& changes) const {
    const Module& base = *changes.base.module;
    const NodeId owner = follow(snapshot_.place.at(diagram_.scope.owner), changes.base, progress_);
    std::vector<const Node*> ops;
    if (owner == NodeId::None || diagram_.scope.block) return ops;
    for (const auto [region, block] : blocksIn(base, {owner}))
      std::ranges::copy_if(base.ungrouped(*block), std::back_inserter(ops), &Node::isOp);
    return ops;
  }

  void addGhosts(const Changes& changes) {
    // Without the text of its base, the diff is shown beside that, not in line.
    if (changes.diff.removed.empty() || !changes.baseListing) return;
    const std::unordered_set<NodeId> removed(changes.diff.removed.begin(),
                                             changes.diff.removed.end());
    const std::vector<const Node*> ops = opsBefore(changes);
    const auto isRemoved = [&](const Node* op) { return removed.contains(op->id); };
    // After a lowering hardly anything is left, and the ghosts would be a second graph.
    if ((changes.diff.inferred || snapshot_.header().level != Level::Graph) &&
        std::ranges::count_if(ops, isRemoved) * 2 > std::ssize(ops) && ops.size() > 20)
      return;

    // An op that was made anew under the same name stands for the old one too.
    std::unordered_map<size_t, uint32_t> remade;
    for (const GraphBox& box : diagram_.boxes)
      if (box.mark == Mark::Added && !changes.diff.inferred)
        remade.emplace(box.key, diagram_.indexOfBox(box));
    for (const Node* op : ops) {
      if (!isRemoved(op)) continue;
      GraphBox ghost = boxFor(*op);
      if (const auto twin = remade.find(ghost.key); twin != remade.end()) {
        ghosts_[op->id] = twin->second;
        continue;
      }
      ghost.mark = Mark::Removed;
      ghost.isGhost = true;
      ghosts_[op->id] = diagram_.add(std::move(ghost));
    }
    for (const Node* op : ops) linkGhosts(changes.base, *op);
  }

  void linkGhosts(const Place& base, const Node& user) {
    const auto boxNow = [&](NodeId before) -> std::optional<uint32_t> {
      if (const auto ghost = ghosts_.find(before); ghost != ghosts_.end()) return ghost->second;
      const bool isKept = sharesIds(base, snapshot_.place) && module_.find(before);
      const auto now = diagram_.boxIndices.find(
          isKept ? before : follow(base.at(before), snapshot_.place, progress_));
      return now == diagram_.boxIndices.end() ? std::nullopt : std::optional(now->second);
    };
    for (const Value input : inputsOf(*base.module, user)) {
      const Node* source = base.module->find(sourceOf(*base.module, input).node);
      if (!source || isLiteral(*source)) continue;
      if (!ghosts_.contains(source->id) && !ghosts_.contains(user.id)) continue;
      const auto from = boxNow(source->id);
      const auto to = boxNow(user.id);
      if (from && to && (diagram_.boxes[*from].isGhost || diagram_.boxes[*to].isGhost))
        diagram_.links.push_back({*from, *to, {}, Tone::Muted, true});
    }
  }

  Diagram& diagram_;
  const Snapshot& snapshot_;
  const Module& module_;
  const Progress& progress_;
  /// Boxes with their inputs, to be linked once all boxes exist.
  std::vector<std::pair<uint32_t, std::vector<Value>>> pending_;
  std::unordered_set<NodeId> weights_;
  std::unordered_set<NodeId> quantisers_;
  std::unordered_map<NodeId, NodeId> bookkeeping_;
  std::unordered_map<NodeId, uint32_t> stubs_;
  /// The box for each removed op.
  std::unordered_map<NodeId, uint32_t> ghosts_;
  std::unordered_map<NodeId, int> partitions_;
};

}  // namespace

void buildDataFlow(Diagram& diagram, Folding folding, const Progress& progress) {
  DataFlowBuilder(diagram, progress).build(folding);
}

}  // namespace irscope
