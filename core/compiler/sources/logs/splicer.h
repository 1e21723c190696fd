#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/compiler/sources/logs/log_index.h"
#include "core/compiler/sources/logs/text/excerpt.h"

namespace irscope::dumps {

/// The lines of a function, or of something that holds functions.
struct Section {
  /// The last component of its op ("func", "module"), and its name.
  std::string op;
  std::string symbol;
  std::shared_ptr<const Excerpt> excerpt;
  /// Its lines in `excerpt`.
  size_t first = 0;
  size_t end = 0;
  /// The lines of its parent that it stands for. They differ once it has been replaced.
  size_t slotFirst = 0;
  size_t slotEnd = 0;
  bool isCutOff = false;
  std::vector<Section> children;
};

struct StageText {
  Excerpt excerpt;
  /// The function that the dump was of, if it was of one.
  std::string focus;
};

/// Pass managers print only what a pass ran on. This keeps the module as the dumps so far have left
/// it, with each function's newest text in place.
class Splicer {
 public:
  void add(Excerpt excerpt, const DumpEntry& entry);
  /// The module after the latest dump; that dump alone if it fits nowhere.
  StageText text() const;

 private:
  void splice(Section part);

  /// The module, then the functions that it was not known to hold.
  std::vector<Section> sections_;
  Format format_ = Format::Mlir;
  std::string focus_;
  std::vector<Section> alone_;
};

}  // namespace irscope::dumps
