#include "core/compiler/sources/onnx/import.h"
#include "core/compiler/sources/onnx/model_text.h"
#include "core/compiler/sources/source.h"
#include "core/support/foreign_files.h"

namespace irscope {
namespace {

/// Also a file that is meant to be a model, so that the importer says what is wrong with it.
Confidence recognisesOnnx(const FileHead& file) {
  const bool isNamedSo = file.path.ends_with(".onnx");
  if (file.start.empty() || isOnnxText(file.start)) return Confidence::Sure;
  if (looksBinary(file.start)) return Confidence::Plausible;
  if (!isNamedSo) return Confidence::No;
  return explainForeignFile(file.start).empty() ? Confidence::ByNameOnly : Confidence::Sure;
}

Loaded loadOnnx(const std::vector<std::string>& paths, const PipelineOptions& options,
                const Progress& /*progress*/) {
  return {importOnnx(paths[0],
                     options.allowsOutsideData ? OutsideData::Allowed : OutsideData::Refused)};
}

const SourceRegistration kOnnxSource{{"onnx", recognisesOnnx, loadOnnx}};

}  // namespace
}  // namespace irscope
