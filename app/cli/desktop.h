#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"

namespace irscope::cli {

struct PictureSize {
  int width = 0;
  int height = 0;
};

struct ScreenshotOptions {
  std::string output;
  std::string view = "all";
  std::string node;
  std::vector<std::string> keys;
  std::string size = "1600x900";
  bool dark = false;
};

struct OutlineBox {
  std::string label;
  /// In all its repeats.
  size_t ops = 0;
  size_t repeats = 1;
  /// Its other lines.
  std::vector<std::string> notes;
};

/// The work that needs Qt. It is in a library that is loaded on first use, so that the other
/// commands do without Qt's memory and start-up time.
struct Desktop {
  void (*openWindow)(const Request& request);
  PictureSize (*saveScreenshot)(const Request& request, const ScreenshotOptions& options);
  /// Gives the bytes of a stage's graph, in the format that the extension of `path` names.
  std::string (*exportGraph)(const TimelinePtr& timeline, size_t stage, const std::string& path);
  /// The boxes of a stage, as the window first shows them, from the inputs on.
  std::vector<OutlineBox> (*outline)(const TimelinePtr& timeline, size_t stage);
};

/// Throws an `Error` if the library or Qt cannot be loaded.
const Desktop& desktop();

/// What `desktop` looks up in that library.
extern "C" const Desktop kIrscopeDesktop;

}  // namespace irscope::cli
