#pragma once

#include <map>

#include "views/graph/diagram/diagram.h"

namespace irscope {

/// A box, or a group with all that is in it.
struct Item {
  int group = -1;
  std::vector<uint32_t> boxes;
  /// The earlier items of its level that it reads, each once.
  std::vector<uint32_t> inputs;
  size_t ops = 0;
  /// Convolutions and matrix products.
  size_t heavyOps = 0;
};

/// What a group holds, in an order of execution that follows from the wiring alone: the main path
/// with each branch just before it is needed. So any stretch of it can be closed into one box.
using Items = std::vector<Item>;

/// By group; -1 for the outermost. Inputs, outputs and removed ops are left out.
std::map<int, Items> levelsOf(const Diagram& diagram);

/// For each place before, between and after the items: how many of those above are read below.
std::vector<int> crossingsOf(std::span<const Item> level);

/// For each group: how many boxes, and groups with a box in them, it holds directly.
std::vector<int> childCountsOf(const Diagram& diagram);

int addGroup(Diagram& diagram, BoxGroup group);
void moveInto(Diagram& diagram, const Item& item, int group);
/// What they hold goes to their parents. The other groups get new indices.
void dissolveGroups(Diagram& diagram, const std::vector<bool>& isDissolved);

}  // namespace irscope
