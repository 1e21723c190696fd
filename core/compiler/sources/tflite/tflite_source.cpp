#include "core/compiler/sources/source.h"
#include "core/compiler/sources/tflite/reader.h"
#include "core/support/foreign_files.h"

namespace irscope::tflite {
namespace {

bool hasIdentifier(std::string_view bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 3) == "TFL";
}

/// Also a file that is only named so, to say what is wrong with it.
Confidence recognisesTflite(const FileHead& file) {
  const bool isNamedSo = file.path.ends_with(".tflite") && !file.bytes.starts_with('\x08');
  return (hasIdentifier(file.bytes) && file.bytes[3] == '\0') || isNamedSo ? Confidence::Marked
                                                                           : Confidence::No;
}

Loaded loadTflite(const std::vector<std::string>& paths, const PipelineOptions& /*options*/,
                  const Progress& /*progress*/) {
  const ModelBytes file = ModelBytes::open(paths[0]);
  return blaming(paths[0], [&] {
    if (file.bytes.empty()) fail("the file is empty");
    if (!hasIdentifier(file.bytes)) {
      const std::string foreign = explainForeignFile(file.bytes);
      fail("this is no LiteRT model: ", foreign.empty() ? "it lacks the identifier TFL3" : foreign);
    }
    if (file.bytes[7] != '3')
      fail("its identifier is ", oneLine(std::string(file.bytes.substr(4, 4))),
           ", of another schema than the TFL3 that irscope reads");
    return Loaded{readModel(file)};
  });
}

const SourceRegistration kTfliteSource{{"tflite", recognisesTflite, loadTflite}};

}  // namespace
}  // namespace irscope::tflite
