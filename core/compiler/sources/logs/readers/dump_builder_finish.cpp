#include <algorithm>

#include "core/compiler/sources/logs/op_kinds/op_kinds.h"
#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/syntax/module_paths.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr size_t kMaxDiagnostics = 100;

/// By the scopes in the name of the layer that an op came from. A location may be a file instead.
void addModuleOfLayer(Node& node, ModuleTree& modules) {
  const std::string& source = node.location.source;
  if (!contains(source, "/") || contains(source, ".py") || contains(source, ".mlir")) return;
  std::string layer = source;
  std::erase(layer, '"');
  auto module = modules.fromOpName(layer);
  if (!module) return;
  node.authorship =
      std::make_shared<const Authorship>(std::move(module), Authorship::Evidence::NodeName, false,
                                         node.authorship ? node.authorship->calls : nullptr);
}

}  // namespace

/// What follows the last thing understood is other output, but for the line that was cut.
void DumpBuilder::reportSkipped() {
  const size_t understood = end_;
  for (Skipped& part : skipped_) {
    const bool isLast = part.begin >= understood;
    if (isLast) part.end = std::min(part.end, code().find('\n', part.begin));
    const std::string_view text = code().substr(part.begin, part.end - part.begin);
    if (isLast && (!truncated_ || text.find_first_of("%=(") == kNowhere)) break;
    spans_.push_back({part.begin, part.end, NodeId::None, SpanKind::Unreadable});
    end_ = std::max(end_, part.end);
    if (isLast) break;
    if (info_.diagnostics.size() < kMaxDiagnostics)
      info_.diagnostics.push_back(
          {NodeId::None, lineOf(part.begin),
           cat("Line ", lineOf(part.begin), " was skipped: ", part.reason, ".")});
  }
  if (!truncated_) return;
  const uint32_t line = lineOf(end_ == 0 ? 0 : end_ - 1);
  info_.diagnostics.push_back({NodeId::None, line, cat("The dump is cut off at line ", line, ".")});
}

/// Ops outside any function, as in a pasted fragment, get one.
void DumpBuilder::wrapLooseOps() {
  const std::vector<Block>& blocks = open_.back().region.blocks;
  const auto isLoose = [&](NodeId id) { return at(id).isOp() && !at(id).results.empty(); };
  const bool needsFunction =
      !open_.back().unbound.empty() || std::ranges::any_of(blocks, [&](const Block& block) {
        return !block.arguments.empty() || std::ranges::any_of(block.nodes, isLoose);
      });
  if (!needsFunction) return;
  Node& function = create(Role::Function, "function", code());
  function.name = "main";
  closeRegion(function);
  openRegion("body", true);
  place(function);
}

/// Takes the removed nodes out of their blocks, and tells which nodes the root then holds.
std::vector<bool> DumpBuilder::prune(NodeId root) {
  std::vector<bool> isHeld(indexOf(lastNode_) + 1);
  for (std::vector<NodeId> stack{root}; !stack.empty();) {
    Node& node = at(stack.back());
    stack.pop_back();
    isHeld[indexOf(node.id)] = true;
    for (Region& region : node.regions) {
      for (Block& block : region.blocks) {
        for (std::vector<NodeId>* members : {&block.arguments, &block.nodes}) {
          std::erase_if(*members, [&](NodeId id) { return removed_.contains(id); });
          stack.insert(stack.end(), members->begin(), members->end());
        }
      }
    }
  }
  return isHeld;
}

/// A call runs where its callee is marked to.
void DumpBuilder::placeCalls() {
  std::unordered_map<std::string, std::string> targets;
  for (const auto& [id, size] : functions_)
    if (!at(id).placement.target.empty()) targets[at(id).name] = at(id).placement.target;
  for (uint32_t index = 1; index <= indexOf(lastNode_) && !targets.empty(); ++index) {
    Node& node = at(NodeId{index});
    if (const auto target = targets.find(node.callee); target != targets.end())
      node.placement.target = target->second;
  }
}

/// The one asked for, else "main", else the largest; a TIR function only where there is no other.
NodeId DumpBuilder::chooseEntry(std::string_view wanted, const std::vector<bool>& isHeld) {
  NodeId best = NodeId::None;
  std::tuple<bool, bool, bool, size_t> bestRank;
  for (const auto& [id, size] : functions_) {
    const Node& function = at(id);
    const std::tuple rank(function.name == wanted && size > 0, function.op != kPrimFunc,
                          function.name == "main", size);
    if (function.role != Role::Function || !isHeld[indexOf(id)] ||
        (best != NodeId::None && rank <= bestRank))
      continue;
    best = id;
    bestRank = rank;
  }
  return best;
}

ParsedDump DumpBuilder::finish(std::string_view entry) {
  wrapLooseOps();
  Node& root = create(Role::Module, "module", code());
  closeRegion(root);
  reportSkipped();

  const std::vector<bool> isHeld = prune(root.id);
  for (uint32_t index = 1; index < isHeld.size(); ++index) {
    Node& node = at(NodeId{index});
    if (node.name.empty()) node.name = cat("line ", node.location.line);
    for (Value& operand : node.operands) operand = replaced(operand);
    std::erase_if(node.operands, [&](Value operand) { return !isHeld[indexOf(operand.node)]; });
  }
  ModuleTree modules;
  for (uint32_t index = 1; index < isHeld.size(); ++index) {
    Node& node = at(NodeId{index});
    if (!node.isOp()) continue;
    assignKind(node, nodes_, info_.format);
    addModuleOfLayer(node, modules);
  }
  for (Diagnostic& diagnostic : info_.diagnostics)
    if (!isHeld[indexOf(diagnostic.node)]) diagnostic.node = NodeId::None;
  placeCalls();
  info_.entry = chooseEntry(entry.empty() ? entry_ : entry, isHeld);

  const ModulePtr module = nodes_.finish(root.id, std::move(info_));
  return {module, hasListing_ ? makeListing(*module) : nullptr, truncated_};
}

ListingPtr DumpBuilder::makeListing(const Module& module) {
  const size_t end = end_ == 0 ? code().size() : code().find('\n', end_ - 1) + 1;
  for (Span& span : spans_) {
    if (span.kind == SpanKind::Unreadable || module.find(span.node)) continue;
    // An inlined function's text defines its group, and its parameters mention the operands.
    const bool wasRemoved = removed_.contains(span.node);
    span.node = replaced({span.node, 0}).node;
    if (!wasRemoved) span.kind = SpanKind::Use;
  }
  std::erase_if(spans_, [&](const Span& span) {
    return span.begin >= span.end || span.end > end ||
           (span.kind != SpanKind::Unreadable && !module.find(span.node));
  });
  std::vector<uint32_t> lines = excerpt_.lineNumbers;
  if (end > 0) lines.resize(excerpt_.lineAt(end - 1) + 1);
  return std::make_shared<Listing>(excerpt_.text.substr(0, end), std::move(spans_),
                                   std::move(lines));
}

}  // namespace irscope::dumps
