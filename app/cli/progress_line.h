#pragma once

#include "core/support/progress.h"
#include "core/support/stopwatch.h"

namespace irscope::cli {

/// Shows how far slow work is, on one line of stderr that it clears again. It stays silent unless
/// that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  const Progress& progress() const { return progress_; }

 private:
  void show(double fraction, std::string_view activity);

  Stopwatch sinceShown_;
  bool isShown_ = false;
  Progress progress_;
};

}  // namespace irscope::cli
