#include "app/cli/progress_line.h"

#include <iostream>

#include "core/compiler/ir/printer.h"
#include "core/platform/files.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : progress_(isErrorStreamATerminal() ? std::bind_front(&ProgressLine::show, this)
                                         : Progress::Listener()) {}

ProgressLine::~ProgressLine() {
  if (isShown_) std::cerr << kClearLine;
}

void ProgressLine::show(double fraction, std::string_view activity) {
  constexpr double kIntervalMilliseconds = 300;
  constexpr size_t kLongestActivity = 60;
  if (sinceShown_.milliseconds() < kIntervalMilliseconds) return;
  sinceShown_ = {};
  isShown_ = true;
  std::cerr << cat(kClearLine, fraction < 0 ? "" : percent(fraction) + "  ",
                   oneLine(std::string(activity.substr(0, kLongestActivity))));
}

}  // namespace irscope::cli
