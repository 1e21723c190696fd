#include "tests/support/paths.h"

#include <cstdlib>
#include <filesystem>

namespace irscope::test {

std::string sourcePath(const std::string& relative) { return SOURCE_DIR "/" + relative; }

std::string corpusPath(const std::string& relative) {
  const char* chosen = std::getenv("IRSCOPE_CORPUS");
  if (!chosen) return sourcePath("../shared/corpus/" + relative);
  // The variable may name the corpus or the folder that holds it.
  const std::filesystem::path root = chosen;
  return (std::filesystem::exists(root / "corpus") ? root / "corpus" : root) / relative;
}

bool hasCorpus() { return std::filesystem::exists(corpusPath("models")); }

std::string onnxTestDataPath(const std::string& relative) {
  return ONNX_PACKAGE "/backend/test/data/" + relative;
}

std::string programPath() { return BINARY_DIR "/bin/irscope"; }

}  // namespace irscope::test
