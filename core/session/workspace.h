#pragma once

#include "core/compiler/passes/framework/pass.h"
#include "core/runtime/inputs/input_files.h"

namespace irscope {

inline constexpr auto kWorkspaceSuffix = ".irscope";

/// Where the user is in a document, in terms that outlast the process.
struct Position {
  /// By name or index; empty for the default.
  std::string stage;
  std::optional<size_t> rewrites;
  /// Names such as "%12" repeat in every function.
  std::string function;
  std::string node;
  bool compares = true;
  /// The stage to compare with; empty for the one before.
  std::string base;
  bool sideBySide = false;

  bool operator==(const Position&) const = default;
};

struct OpenRequest {
  std::vector<std::string> paths;
  /// Pasted, if there are no paths.
  std::string text;
  PipelineOptions options;
  /// By index or name; empty for the default. Unlike the position's, it has to exist.
  std::string stage;
  /// Whether to take the target that the file names, where `options` has none.
  bool suggestTarget = true;
  /// For a sample that is meant to show one.
  std::string sampleTarget;
  Position position;
};

/// All that it takes to carry on where somebody left off. See docs/window.md for the file.
struct Workspace {
  OpenRequest request;
  std::vector<InputFile> inputFiles;
  uint64_t seed = 0;
  /// The interpreter that a file names. It is a program, so it runs only once the user has agreed.
  std::string python;
  /// Likewise the options that a vendor's package gets unread, since one can name a library.
  std::map<std::string, std::string> settings;
};

/// Throws an `Error` that names the file, the key and the cause.
Workspace readWorkspace(const std::string& path);
/// Atomically, and with paths relative to the file.
void writeWorkspace(const std::string& path, const Workspace& workspace);

}  // namespace irscope
