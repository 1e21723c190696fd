#pragma once

#include <unordered_map>

#include "core/compiler/sources/logs/readers/dump_builder.h"

namespace irscope::dumps::relay {

/// Relay writes a fused kernel or a partition as a function literal and one call of it. This turns
/// each such pair into a group.
class Groups {
 public:
  explicit Groups(DumpBuilder& builder) : builder_(builder) {}

  /// `scope` numbers the region that holds the literal, or the call.
  void noteLiteral(const Node& function, size_t scope);
  void noteUse(NodeId node);
  /// Call it before `call` is placed. Its operands hold the function and the arguments, or, for
  /// the VM's `invoke_tvm_op`, the function and a tuple of them.
  void noteCall(const Node& call, Value function, size_t scope, std::string_view text);
  void form();

 private:
  struct Literal {
    size_t scope = 0;
    size_t uses = 0;
  };
  struct Site {
    NodeId function;
    NodeId call;
    /// The call itself, or a node ahead of the VM's op.
    NodeId group;
  };

  std::vector<Value> argumentsAt(const Site& site);
  void inlineAt(const Site& site, const std::vector<Value>& arguments);

  DumpBuilder& builder_;
  std::unordered_map<NodeId, Literal> literals_;
  std::vector<Site> sites_;
};

/// The compiler that a function is marked for; else empty.
std::string externalCompiler(const Node& function);

}  // namespace irscope::dumps::relay
