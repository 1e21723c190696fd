#pragma once

#include "core/toolchains/ort/setup.h"

namespace irscope::ort {

/// A line of Python that adds an entry to the `SessionOptions` named `options`.
std::string configEntryCode(std::string_view key, std::string_view value);

/// See `OutsideCompiler::reproducingScript`.
std::string scriptFor(const Setup& setup, const std::vector<std::string>& cure);

}  // namespace irscope::ort
