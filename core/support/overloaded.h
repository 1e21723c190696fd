#pragma once

namespace irscope {

/// Joins lambdas into one visitor for `std::visit`.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace irscope
