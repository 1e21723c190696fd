#pragma once

#include <nlohmann/json.hpp>

#include <iostream>

namespace irscope::cli {

using Json = nlohmann::ordered_json;

/// Names come from files and need not be valid UTF-8; such bytes are replaced.
inline void printJson(const Json& report) {
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace irscope::cli
