#pragma once

#include <stdexcept>

#include "core/support/text.h"

namespace irscope {

/// A failure to show to the user as it is: the message names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something did not answer. Other inputs are not tried, as each would take as long.
class Timeout : public Error {
 public:
  using Error::Error;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(cat(parts...));
}

/// Runs `action`. The message of an `Error` from it gains `place` in front.
template <typename Action>
auto blaming(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(place, ": ", error.what());
  }
}

}  // namespace irscope
