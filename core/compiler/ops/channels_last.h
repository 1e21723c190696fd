#pragma once

#include "core/compiler/ops/op_def.h"

// Image ops whose first operand and first result are NHWC; weights and all else are as in ONNX.
// Such a node keeps its `op`, but has the domain "irscope" and no `kind`, so that code which knows
// only the standard op never takes it for one.

namespace irscope {

inline constexpr std::string_view kOwnDomain = "irscope";
// NOLINTBEGIN(bugprone-throwing-static-initialization): attributes are vectors.
inline const std::vector<int64_t> kToNhwc{0, 2, 3, 1};
inline const std::vector<int64_t> kToNchw{0, 3, 1, 2};
// NOLINTEND(bugprone-throwing-static-initialization)

bool hasChannelsLastForm(const Node& node);
void makeChannelsLast(Node& node);

bool isChannelsLastOp(const Node& node);
/// The standard op that it is between two Transposes. The types of its results stay as they are.
Node channelsFirstForm(Node node);

/// Its `kind`, or that of its standard form.
const std::string& standardKind(const Node& node);

/// Of a tensor after a Transpose. Its contents are dropped.
Type transposed(Type type, const std::vector<int64_t>& permutation);

}  // namespace irscope
