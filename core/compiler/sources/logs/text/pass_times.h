#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace irscope::dumps {

struct PassTime {
  std::string pass;
  double milliseconds = 0;
};

/// Reads the report of `--mlir-timing`, as a tree or as a list.
class TimingReader {
 public:
  /// `code` is a line without its log prefix.
  void add(std::string_view code);
  /// By the wall clock, in the order of the report. Pipelines and analyses are left out.
  std::vector<PassTime> finish() { return std::move(times_); }

 private:
  std::vector<PassTime> times_;
  bool isInReport_ = false;
};

}  // namespace irscope::dumps
