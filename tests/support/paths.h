#pragma once

#include <string>

namespace irscope::test {

/// A file of this checkout, such as "samples/detector.onnx".
std::string sourcePath(const std::string& relative);

/// A file of the third-party corpus, such as "models/yolox_nano.onnx". The corpus is
/// `$IRSCOPE_CORPUS`, else `../shared/corpus`.
std::string corpusPath(const std::string& relative);
bool hasCorpus();

/// A file of the test data in the `onnx` Python package, such as "node/test_add".
std::string onnxTestDataPath(const std::string& relative);

/// The built `irscope`.
std::string programPath();

}  // namespace irscope::test

#define REQUIRE_CORPUS() \
  if (!irscope::test::hasCorpus()) QSKIP("the corpus is absent; set IRSCOPE_CORPUS")

/// For a row of data whose file, a `QString`, may be of the corpus.
#define REQUIRE_FILE(path) \
  if ((path).startsWith(irscope::test::corpusPath("").c_str())) REQUIRE_CORPUS()
