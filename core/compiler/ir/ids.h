#pragma once

#include <compare>
#include <cstdint>
#include <string_view>  // the lightest header that declares std::hash

namespace irscope {

/// Names a node in every stage of a model. Small and dense, and never reused by a later pass.
enum class NodeId : uint32_t { None = 0 };

constexpr size_t indexOf(NodeId id) { return static_cast<size_t>(id); }

/// One result of a node. The default stands for an optional operand that was left out.
struct Value {
  NodeId node = NodeId::None;
  uint32_t index = 0;

  explicit operator bool() const { return node != NodeId::None; }
  auto operator<=>(const Value&) const = default;
};

}  // namespace irscope

template <>
struct std::hash<irscope::Value> {
  size_t operator()(irscope::Value value) const noexcept {
    return irscope::indexOf(value.node) * 8 + value.index;
  }
};
