#include <algorithm>

#include "core/compiler/sources/pt2/reader.h"
#include "core/compiler/sources/source.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"
#include "core/support/foreign_files.h"

namespace irscope::pt2 {
namespace {

bool isZip(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }

/// By the name of its first member; also a file that is only named so, to say what is wrong with
/// it.
Confidence recognisesPt2(const FileHead& file) {
  const std::string_view start = std::string_view(file.bytes).substr(0, 512);
  const bool hasItsMember =
      std::ranges::any_of(dumps::Words{"/data/weights/", "/data/constants/", "/archive_format",
                                       "serialized_exported_program"},
                          [&](std::string_view name) { return dumps::contains(start, name); });
  const bool isNamedSo = file.path.ends_with(".pt2") && !start.starts_with('\x08');
  return (isZip(start) && hasItsMember) || isNamedSo ? Confidence::Marked : Confidence::No;
}

Loaded loadPt2(const std::vector<std::string>& paths, const PipelineOptions& /*options*/,
               const Progress& /*progress*/) {
  const ModelBytes file = ModelBytes::open(paths[0]);
  return blaming(paths[0], [&] {
    if (file.bytes.empty()) fail("the file is empty");
    if (!isZip(file.bytes)) {
      const std::string foreign = explainForeignFile(file.bytes);
      fail("this is no exported program: ", foreign.empty() ? "it is no zip archive" : foreign);
    }
    return Loaded{readProgram(file)};
  });
}

const SourceRegistration kPt2Source{{"pt2", recognisesPt2, loadPt2}};

}  // namespace
}  // namespace irscope::pt2
