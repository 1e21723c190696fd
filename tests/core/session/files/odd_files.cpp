#include "tests/core/session/files/odd_files.h"

#include "core/support/error.h"
#include "tests/support/models.h"

namespace irscope::test {
namespace {

uint32_t crc32Of(std::string_view bytes) {
  uint32_t crc = UINT32_MAX;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 != 0 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

}  // namespace

ResourceCap::ResourceCap(int resource, rlim_t limit) : resource_(resource) {
  getrlimit(resource, &before_);
  const rlimit lowered{limit, before_.rlim_max};
  if (setrlimit(resource, &lowered) != 0) fail("cannot lower a limit");
}

std::string gzipped(std::string_view bytes) {
  // Qt gives a length of 4 bytes, then zlib's header of 2, the data, and a checksum of 4.
  const std::string packed = qCompress(QByteArrayView(bytes).toByteArray()).toStdString();
  const uint32_t trailer[] = {crc32Of(bytes), static_cast<uint32_t>(bytes.size())};
  return cat(std::string_view("\x1F\x8B\x08\0\0\0\0\0\0\x03", 10),
             packed.substr(6, packed.size() - 10),
             std::string_view(reinterpret_cast<const char*>(trailer), sizeof trailer));
}

std::string modelText(const std::string& graph) {
  return "<ir_version: 10, opset_import: [\"\": 21, \"local\": 1]>\nmain " + graph;
}

QString refusalOf(const std::string& path) {
  return errorOf([&] { openTimeline({path}, {}); });
}

ModulePtr firstStageOf(const std::string& path, const PipelineOptions& options) {
  return openTimeline({path}, options)->stage(0, Progress::none())->module;
}

QString faultsOf(const Module& module) {
  return QString::fromStdString(
      join(module.info().diagnostics, "\n", [](const Diagnostic& fault) { return fault.message; }));
}

}  // namespace irscope::test
