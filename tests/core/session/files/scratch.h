#pragma once

#include <sys/resource.h>

#include <QTemporaryDir>

#include "core/session/open.h"

namespace irscope::test {

/// A folder for the files of one test.
class Scratch {
 public:
  std::string path(const std::string& name) const;
  /// Makes the folders above it too. Gives its path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  QTemporaryDir folder_;
};

/// Lowers a limit of this process for as long as it lives.
class ResourceCap {
 public:
  ResourceCap(int resource, rlim_t limit);
  ResourceCap(const ResourceCap&) = delete;
  ResourceCap& operator=(const ResourceCap&) = delete;
  ~ResourceCap() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

std::string contentsOf(const std::string& path);
std::string gzipped(std::string_view bytes);
std::string repeated(std::string_view text, size_t count);

/// With the header that ONNX's text syntax needs.
std::string modelText(const std::string& graph);
/// The message with which a file is refused; empty if it opens.
QString refusalOf(const std::string& path);
ModulePtr firstStageOf(const std::string& path, const PipelineOptions& options = {});
/// The diagnostics, one a line.
QString faultsOf(const Module& module);

}  // namespace irscope::test

#define VERIFY_MENTIONS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(text))
