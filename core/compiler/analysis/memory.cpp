#include "core/compiler/analysis/memory.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/compiler/ir/planned_memory.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/arena_packing.h"

namespace irscope {
namespace {

using dumps::isAnyOf;
using dumps::lastComponent;

/// Sums of sizes stay far from overflow. Anything larger is taken for no size at all.
constexpr int64_t kLargestBuffer = int64_t{1} << 44;

bool allocates(const Node& node) {
  return node.isOp() && !node.results.empty() &&
         (isAnyOf(lastComponent(node.op), {"alloc_storage", "alloc", "alloca", "allocate",
                                           "alloc_buffer", "sblock_alloc_buffer"}) ||
          node.op == "R.builtin.alloc_tensor") &&
         node.op != "alloca" && node.op != "llvm.alloca";
}

/// Its result is the memory of its first operand.
bool isView(const Node& node) {
  const std::string_view name = lastComponent(node.op);
  if (isAnyOf(name, {"alloc_tensor", "reshape_tensor", "subview"})) return true;
  if (node.op.starts_with("memref."))
    return name.ends_with("cast") || name.ends_with("_shape") ||
           isAnyOf(name, {"view", "reshape", "transpose", "assume_alignment"});
  return isAnyOf(node.callee, {"vm.builtin.reshape"});
}

bool frees(const Node& node) {
  return isAnyOf(lastComponent(node.op),
                 {"kill", "kill_tensor", "kill_storage", "kill_object", "dealloc", "dealloca"});
}

std::optional<int64_t> constantSize(const Node& node) {
  const Attribute* value = node.role == Role::Constant ? node.attributes.find("value") : nullptr;
  if (const auto* list = std::get_if<std::vector<int64_t>>(value); list && list->size() == 1)
    return list->front();
  if (const auto* size = std::get_if<int64_t>(value)) return *size;
  return std::nullopt;
}

/// Traces the buffers of one function through the values that refer to them.
class BufferTracer {
 public:
  BufferTracer(const Module& module, const Node& function, bool isExplicit) : module_(module) {
    report_.function = function.id;
    report_.explicitAllocation = isExplicit;
    if (isExplicit) {
      for (const Node* node : module.descendants(function)) visitExplicit(*node);
    } else {
      for (const Block& block : function.regions[0].blocks)
        for (const NodeId id : block.nodes) visitImplicit(module.node(id));
    }
  }

  MemoryReport finish() {
    const size_t last = std::max<size_t>(report_.steps.size(), 1) - 1;
    for (const size_t index : returned_) report_.buffers[index].lastStep = last;
    for (Buffer& buffer : report_.buffers) {
      buffer.firstStep = std::min(buffer.firstStep, last);
      buffer.lastStep = std::clamp(buffer.lastStep, buffer.firstStep, last);
    }
    std::ranges::stable_sort(report_.buffers, {}, &Buffer::firstStep);
    return std::move(report_);
  }

 private:
  using Indices = std::vector<size_t>;

  Indices buffersOf(const std::vector<Value>& values) const {
    Indices indices;
    for (const Value value : values)
      if (const auto held = held_.find(value); held != held_.end())
        indices.insert(indices.end(), held->second.begin(), held->second.end());
    std::ranges::sort(indices);
    indices.erase(std::ranges::unique(indices).begin(), indices.end());
    return indices;
  }

  void addBuffer(Value value, std::optional<int64_t> bytes) {
    if (!bytes || *bytes < 0 || *bytes > kLargestBuffer) {
      report_.unsized.push_back(value.node);
      return;
    }
    held_[value].push_back(report_.buffers.size());
    report_.buffers.push_back({value.node, *bytes, report_.steps.size()});
    isTouched_.push_back(false);
  }

  void addStep(const Node& node, const Indices& touched) {
    for (const size_t index : touched) {
      Buffer& buffer = report_.buffers[index];
      if (!isTouched_[index]) buffer.firstStep = report_.steps.size();
      buffer.lastStep = report_.steps.size();
      isTouched_[index] = true;
    }
    report_.steps.push_back(node.id);
  }

  /// Tuples, aliases and results pass buffers on and touch none. Tells whether it was one.
  bool passOn(const Node& node) {
    if (node.role == Role::Terminator && module_.parent(node.id) == report_.function) {
      std::ranges::copy(buffersOf(node.operands), back_inserter(returned_));
    } else if (node.role == Role::Structure && !node.results.empty()) {
      const Node* tuple = node.op == dumps::kItem ? module_.find(node.operand(0).node) : nullptr;
      const bool isKnownMember = tuple && tuple->op == dumps::kTuple;
      held_[node.result()] =
          buffersOf(isKnownMember ? std::vector{tuple->operand(node.attributes.integer("index"))}
                                  : node.operands);
    }
    return !node.isOp() && node.role != Role::Group;
  }

  void visitExplicit(const Node& node) {
    if (allocates(node)) return addBuffer(node.result(), sizeOfAllocation(node));
    if (passOn(node) || !node.isOp() || frees(node) || isInsideKernel(node)) return;
    if (isView(node) && !node.results.empty()) {
      held_[node.result()] = buffersOf({node.operand(0)});
      return;
    }
    Indices touched = buffersOf(node.operands);
    if (touched.empty()) return;
    addStep(node, touched);
    keepAcrossLoops(node, touched);

    const auto* writes = std::get_if<std::vector<int64_t>>(node.attributes.find(dumps::kWrites));
    if (!writes || writes->size() > node.results.size()) return;
    const auto operands =
        dumps::flattened(node, [&](NodeId id) -> const Node& { return module_.node(id); });
    for (size_t i = 0; i < writes->size(); ++i)
      if (const size_t index = (*writes)[i]; index < operands.size())
        held_[node.result(node.results.size() - writes->size() + i)] = buffersOf({operands[index]});
  }

  /// The VM's op stands for the kernel that it invokes.
  bool isInsideKernel(const Node& node) const {
    return module_.node(module_.parent(node.id)).role == Role::Group;
  }

  /// A buffer from outside a loop is needed by every iteration, so from the loop's first step to
  /// its last.
  void keepAcrossLoops(const Node& node, const Indices& touched) {
    for (NodeId id = module_.parent(node.id); id != report_.function; id = module_.parent(id)) {
      const Node& owner = module_.node(id);
      if (!owner.is("Loop") && !isAnyOf(lastComponent(owner.op), {"parallel", "forall"})) continue;
      auto& [firstStep, kept] =
          loops_.try_emplace(id, report_.steps.size() - 1, Indices{}).first->second;
      // Ids follow the text, so a buffer with a smaller one was allocated ahead of the loop.
      for (const size_t index : touched)
        if (report_.buffers[index].node < id && !std::ranges::count(kept, index))
          kept.push_back(index);
      for (const size_t index : kept) {
        report_.buffers[index].firstStep = std::min(report_.buffers[index].firstStep, firstStep);
        report_.buffers[index].lastStep = report_.steps.size() - 1;
      }
    }
  }

  /// By its type, else by the operand that gives its bytes: TVM's first, IREE's last.
  std::optional<int64_t> sizeOfAllocation(const Node& node) const {
    const Type& type = node.results[0].type;
    if (type.kind == TypeKind::Tensor) return type.byteSize();
    if (node.operands.empty()) return std::nullopt;
    const bool isFirst = node.op.ends_with("alloc_storage");
    return constantSize(module_.producer(isFirst ? node.operands.front() : node.operands.back()));
  }

  void visitImplicit(const Node& node) {
    if (passOn(node)) return;
    std::vector<Value> values = module_.captures(node);
    values.insert(values.end(), node.operands.begin(), node.operands.end());
    for (uint32_t index = 0; index < node.results.size(); ++index) {
      addTensors(node.result(index), node.results[index].type);
      values.push_back(node.result(index));
    }
    addStep(node, buffersOf(values));
  }

  void addTensors(Value value, const Type& type) {
    if (type.kind == TypeKind::Tuple)
      for (const Type& member : type.members) addTensors(value, member);
    else if (type.kind != TypeKind::Other && (type.isTyped() || !module_.name(value).empty()))
      addBuffer(value, type.byteSize());
  }

  const Module& module_;
  MemoryReport report_;
  std::unordered_map<Value, Indices> held_;
  std::vector<bool> isTouched_;
  Indices returned_;
  /// Of each loop met so far: its first step, and the outer buffers that it touches.
  std::unordered_map<NodeId, std::pair<size_t, Indices>> loops_;
};

void measure(MemoryReport& report) {
  std::vector<int64_t> changes(report.steps.size() + 2);
  for (const Buffer& buffer : report.buffers) {
    report.totalBytes += buffer.bytes;
    changes[buffer.firstStep] += buffer.bytes;
    changes[buffer.lastStep + 1] -= buffer.bytes;
  }
  int64_t live = 0;
  for (size_t step = 0; step < report.steps.size(); ++step) {
    report.liveBytes.push_back(live += changes[step]);
    if (live <= report.peakLiveBytes) continue;
    report.peakLiveBytes = live;
    report.peakStep = step;
  }
}

/// In order of execution, each in the smallest slot that a dead buffer has left.
void planInOrder(MemoryReport& report) {
  using Slot = std::pair<int64_t, int64_t>;  // bytes, offset
  std::set<Slot> vacant;
  std::multimap<size_t, Slot> takenUntil;
  for (Buffer& buffer : report.buffers) {
    while (!takenUntil.empty() && takenUntil.begin()->first < buffer.firstStep)
      vacant.insert(takenUntil.extract(takenUntil.begin()).mapped());
    const auto fitting = vacant.lower_bound({buffer.bytes, 0});
    const Slot slot = fitting != vacant.end() ? vacant.extract(fitting).value()
                                              : Slot(buffer.bytes, report.plannedBytes);
    buffer.offset = slot.second;
    report.plannedBytes = std::max(report.plannedBytes, buffer.offset + buffer.bytes);
    takenUntil.emplace(buffer.lastStep, slot);
  }
}

/// Largest first packs better, but is too slow for very many.
void plan(MemoryReport& report) {
  constexpr size_t kMostBuffers = 5000;
  if (report.buffers.size() > kMostBuffers) return planInOrder(report);
  report.plannedBytes = packLargestFirst(report.buffers, &Buffer::firstStep, &Buffer::lastStep);
}

/// A planned model states its offsets and lifetimes. The arenas of its segments lie end to end.
MemoryReport readPlan(const Module& module) {
  MemoryReport report{.function = module.entry()->id, .explicitAllocation = true};
  int64_t arenaStart = 0;
  for (const NodeId id : module.entry()->body().nodes) {
    const Node& node = module.node(id);
    if (node.op == planned_memory::kArena) {
      arenaStart = report.plannedBytes;
      report.plannedBytes += node.attributes.integer("bytes");
    } else if (node.op == planned_memory::kBuffer) {
      const std::vector<int64_t> live = node.attributes.integers("live");
      report.buffers.push_back({id, node.attributes.integer("bytes"), static_cast<size_t>(live[0]),
                                static_cast<size_t>(live[1]),
                                arenaStart + node.attributes.integer("offset")});
    } else if (node.isOp()) {
      report.steps.push_back(id);
      if (node.op == planned_memory::kUnplanned) report.unsized.push_back(id);
    }
  }
  measure(report);
  return report;
}

/// An op of a file may have any name, but only a lowered one stands without a domain or a kind.
bool isPlanned(const Module& module) {
  return !module.isDump() && std::ranges::any_of(module.entry()->body().nodes, [&](NodeId id) {
    const Node& node = module.node(id);
    return node.op == planned_memory::kArena && node.domain.empty() && node.kind.empty();
  });
}

}  // namespace

MemoryReport analyzeMemory(const Module& module) {
  const Node* function = module.entry();
  if (!function) return {};
  if (isPlanned(module)) return readPlan(module);
  const auto allocationsIn = [&](const Node& candidate) {
    return std::ranges::count_if(module.descendants(candidate),
                                 [](const Node* node) { return allocates(*node); });
  };
  int64_t allocations = allocationsIn(*function);
  if (allocations == 0) {
    for (const Node* other : module.functions()) {
      if (allocationsIn(*other) <= allocations) continue;
      function = other;
      allocations = allocationsIn(*other);
    }
  }
  MemoryReport report = BufferTracer(module, *function, allocations > 0).finish();
  measure(report);
  plan(report);
  return report;
}

}  // namespace irscope
