#include "core/compiler/ir/node.h"

#include <algorithm>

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

std::string describe(const Node& node) { return describe(node.op, node.name, node.authorship); }

std::string labelOf(const Node& node) { return labelOf(node.name, node.authorship); }

}  // namespace irscope
