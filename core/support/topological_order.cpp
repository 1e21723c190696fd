#include "core/support/topological_order.h"

#include <cstdint>
#include <ranges>

namespace irscope {

TopologicalOrder sortTopologically(const std::vector<std::vector<size_t>>& needs) {
  enum class State : uint8_t { Waiting, Opened, Placed };
  std::vector<State> states(needs.size(), State::Waiting);
  TopologicalOrder sorted;
  std::vector<size_t> stack;
  for (size_t item = needs.size(); item-- > 0;) stack.push_back(item);
  while (!stack.empty()) {
    const size_t item = stack.back();
    if (states[item] != State::Waiting) {
      if (states[item] == State::Opened) sorted.order.push_back(item);
      states[item] = State::Placed;
      stack.pop_back();
      continue;
    }
    states[item] = State::Opened;
    for (const size_t needed : std::views::reverse(needs[item])) {
      if (states[needed] == State::Opened) return {std::move(sorted.order), item};
      if (states[needed] == State::Waiting) stack.push_back(needed);
    }
  }
  return sorted;
}

}  // namespace irscope
