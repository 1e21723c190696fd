#pragma once

#include <functional>
#include <map>

#include "core/runtime/engine.h"

namespace irscope {

/// The arrays of a `.npz` by name. Each is unpacked when it is called, on any thread.
using NpzArrays = std::map<std::string, std::function<Tensor()>>;

/// `owner` keeps the bytes alive. Throws an `Error` with the cause, as the arrays do.
NpzArrays openNpz(std::string_view bytes, std::shared_ptr<const void> owner);

std::string serialiseNpz(const std::vector<NamedTensor>& tensors);

}  // namespace irscope
