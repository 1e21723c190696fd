#pragma once

#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"
#include "core/support/error.h"

namespace irscope {

/// The start of a file, by which a source knows its own.
struct FileHead {
  /// Throws an `Error` that names the file and the cause.
  explicit FileHead(std::string file);

  std::string path;
  /// Its first few kilobytes, unpacked; as they are, and in UTF-8.
  std::string bytes;
  std::string start;
};

/// Whether it starts with bytes that no text holds.
bool looksBinary(std::string_view start);

/// `Marked` is for a format that files name by a mark of their own.
enum class Confidence : uint8_t { No, ByNameOnly, Plausible, Sure, Marked };

/// What a file holds: a model for a toolchain to compile, or else stages that were made elsewhere.
struct Loaded {
  ModulePtr model;
  TimelinePtr stages;
  /// Of a model: the name of its source.
  std::string_view format;
};

/// Thrown by a source that has found nothing of its own after all. The next one is then tried.
/// Without a message, that of the source before stands.
class NotThisFormat : public Error {
 public:
  using Error::Error;
};

/// A format of file. Each has a folder of `sources/`, with a `SourceRegistration` in it.
struct Source {
  std::string_view name;
  Confidence (*recognises)(const FileHead&) = nullptr;
  Loaded (*load)(const std::vector<std::string>& paths, const PipelineOptions&,
                 const Progress&) = nullptr;
  /// Whether it is the one to take folders, and several files at once.
  bool takesMany = false;
};

struct SourceRegistration {
  explicit SourceRegistration(const Source& source) noexcept;
};

/// Asks the sources, the most confident first. Throws an `Error` that names the file and the cause.
Loaded loadFiles(const std::vector<std::string>& paths, const PipelineOptions& options,
                 const Progress& progress);

}  // namespace irscope
