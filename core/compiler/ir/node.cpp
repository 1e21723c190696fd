#include "core/compiler/ir/node.h"

#include <algorithm>

#include "core/support/text.h"

namespace irscope {

Node::Node() = default;
Node::Node(const Node&) = default;
Node::Node(Node&&) noexcept = default;
Node& Node::operator=(const Node&) = default;
Node& Node::operator=(Node&&) noexcept = default;
Node::~Node() = default;

bool Node::isDynamic() const {
  return std::ranges::any_of(results, [](const Result& result) { return result.type.isDynamic(); });
}

std::string describe(const Node& node) {
  return node.name.empty() ? node.op : cat(node.op, " '", node.name, '\'');
}

}  // namespace irscope
