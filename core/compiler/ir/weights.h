#pragma once

#include "core/compiler/ir/module.h"
#include "core/support/error.h"

namespace irscope {

/// Whether it is a constant or a parameter. To whatever runs or saves a model, they are alike.
inline bool holdsData(const Node& node) {
  return node.role == Role::Constant || node.role == Role::Parameter;
}

/// Makes a constant of a parameter that has its data.
inline void makeConstant(Node& parameter) {
  parameter.role = Role::Constant;
  parameter.op = "Constant";
  parameter.results[0].type = Type::of(parameter.data);
}

/// An attribute of a parameter without data: a clause.
inline constexpr std::string_view kWhyUnread = "unread";

class MissingWeights : public Error {
 public:
  using Error::Error;
};

/// Throws `MissingWeights` where the model opened without these weights.
inline const Tensor& dataOf(const Node& node) {
  if (!node.data)
    throw MissingWeights(
        cat("the values of '", node.name, "' could not be read from the model's files",
            node.attributes.has(kWhyUnread) ? ": " : "", node.attributes.text(kWhyUnread, "")));
  return node.data;
}

inline int64_t weightBytesOf(const Module& module) {
  size_t bytes = 0;
  for (const Node* node : module.allNodes()) bytes += node->data ? node->data.byteSize() : 0;
  return static_cast<int64_t>(bytes);
}

}  // namespace irscope
