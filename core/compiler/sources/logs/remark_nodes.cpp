#include "core/compiler/sources/logs/remark_nodes.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/ir/lookup.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

/// The op that "see current operation" prints, as far as its first line goes.
std::optional<Node> printedOp(const Remark& remark) {
  Excerpt text;
  text.append(remark.operation, 1, "");
  DumpBuilder builder(text, Format::Mlir, Progress::none());
  readMlir(builder);
  const ModulePtr module = builder.finish({}).module;
  for (const Node* node : module->allNodes())
    if (node->isOp() || (node->role != Role::Argument && contains(node->op, "."))) return *node;
  return std::nullopt;
}

/// "'tensor.pad' op has…", "failed to legalize operation 'tensor.pad'".
std::string_view opNamedIn(std::string_view message) {
  const std::string_view name = before(after(message, "'"), "'");
  const bool isOp = after(after(message, "'"), "'").starts_with(" op ") ||
                    endsWithAny(before(message, "'"), {"operation ", "op "});
  return isOp ? name : "";
}

bool isAt(const Node& node, std::string_view location) {
  const SourceLine* source = node.authorship ? node.authorship->source() : nullptr;
  return node.location.source == location ||
         (source && !source->code.empty() && cat(source->file, ':', source->line) == location);
}

}  // namespace

Remark withNodes(Remark remark, const Module& module, std::string_view function) {
  std::vector<const Node*> nodes = module.allNodes();
  std::erase_if(nodes, [](const Node* node) { return node->role == Role::Argument; });
  const auto narrow = [&](const auto& fits) {
    if (std::ranges::none_of(nodes, fits)) return false;
    std::erase_if(nodes, std::not_fn(fits));
    return true;
  };
  const auto takeAll = [&] {
    for (const Node* node : nodes) remark.nodes.push_back(node->id);
    remark.op = nodes.front()->op;
    return remark;
  };
  const std::unordered_set<std::string_view> names(remark.names.begin(), remark.names.end());
  if (narrow([&](const Node* node) { return names.contains(node->name); })) return takeAll();

  const std::optional<Node> printed = printedOp(remark);
  remark.op = printed ? printed->op : std::string(opNamedIn(remark.message));
  const bool isLocated = !remark.location.empty() &&
                         narrow([&](const Node* node) { return isAt(*node, remark.location); });
  if (!narrow([&](const Node* node) { return node->op == remark.op; }))
    return isLocated && remark.op.empty() ? takeAll() : remark;
  narrow([&](const Node* node) {
    const Node* around = enclosingFunction(module, node->id);
    return around && around->name == function;
  });
  if (printed &&
      narrow([&](const Node* node) { return hashes::ofTypes(*node) == hashes::ofTypes(*printed); }))
    narrow([&](const Node* node) { return node->name == printed->name; });
  return nodes.size() == 1 || isLocated ? takeAll() : remark;
}

}  // namespace irscope::dumps
