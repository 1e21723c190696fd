#pragma once

#include <map>
#include <optional>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Of a whole module, regions included.
struct OpCounts {
  std::map<std::string, int64_t> byOp;
  int64_t ops = 0;
  /// Ops with a dynamic result. Before inference has run on a model, that is every op.
  int64_t dynamic = 0;
  /// Ops with a `?` or an unknown rank, as opposed to an expression in the inputs.
  int64_t unknown = 0;
};

OpCounts countOps(const Module& module);
/// Of the ops that have a kind.
std::map<std::string, int64_t> countKinds(const Module& module);

/// Multiply-accumulates of a convolution or a matrix product; 0 for other ops. Empty where a size
/// that it depends on is not static.
std::optional<int64_t> macsOf(const NodeTable& module, const Node& node);
/// The same in terms of the dims. Empty where a rank is unknown.
std::optional<Dim> macsExpression(const NodeTable& module, const Node& node);

/// Whether it is a convolution or a matrix op, where nearly all the work of a model is.
bool isHeavy(const Node& node);

}  // namespace irscope
