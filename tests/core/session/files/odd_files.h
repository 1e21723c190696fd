#pragma once

#include <sys/resource.h>

#include <QString>

#include "core/session/open.h"

namespace irscope::test {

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

std::string gzipped(std::string_view bytes);

/// With the header that ONNX's text syntax needs.
std::string modelText(const std::string& graph);
/// The message with which a file is refused; empty if it opens.
QString refusalOf(const std::string& path);
ModulePtr firstStageOf(const std::string& path, const PipelineOptions& options = {});
/// The diagnostics, one a line.
QString faultsOf(const Module& module);

}  // namespace irscope::test
