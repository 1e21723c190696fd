#pragma once

#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope::cli {

/// Prints rows in aligned columns. A column whose title starts with `>` is aligned right.
class Table {
 public:
  explicit Table(std::vector<std::string> titles);

  void add(std::vector<std::string> row);
  void print() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<bool> alignsRight_;
};

/// "   14  CSEPass on main", to start a line that is printed before the next is known.
std::string stageLabel(const StageHeader& header, size_t index);

}  // namespace irscope::cli
