#include "core/support/foreign_files.h"

namespace irscope {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  /// What the start of the file must hold besides.
  std::string_view mention;
  std::string_view explanation;
};

constexpr std::string_view kPyTorch =
    "it is a PyTorch file; load the model in Python, and save it with torch.export.save or "
    "torch.onnx.export";
constexpr std::string_view kKeras = "it is a Keras model; convert it with tf2onnx";
constexpr std::string_view kWebPage = "it is a web page; download the raw file instead";
constexpr std::string_view kArchive = "it is an archive; unpack it first";

/// The first that matches counts.
constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "",
     "it is a Git LFS pointer; fetch the file with `git lfs pull`"},
    {0, "/annex/objects/", "", "it is a git-annex pointer; fetch the file with `git annex get`"},
    {0, "PK\x03\x04", ".pkl", kPyTorch},
    {0, "PK\x03\x04", "/data/", kPyTorch},
    {0, "PK\x03\x04", "keras", kKeras},
    {0, "PK\x03\x04", ".npy", "it is a NumPy archive; give it to a model with --inputs"},
    {0, "PK\x03\x04", "",
     "it is a zip file; unpack it, or convert a PyTorch model with torch.onnx.export"},
    {0, "\x80\x02", "", kPyTorch},
    {0, "\x80\x03", "", kPyTorch},
    {0, "\x80\x04", "", kPyTorch},
    {0, "\x80\x05", "", kPyTorch},
    {4, "ET12", "", "it is an ExecuTorch program; open the .pt2 file that it was made from"},
    {4, "ORTM", "",
     "it is in ONNX Runtime's own format; open the .onnx file that it was made from"},
    {0, "\x89HDF", "", kKeras},
    {0, "GGUF", "",
     "it is a GGUF file, which holds weights but no graph; export the model to ONNX"},
    {7, "\0{\""sv, "",
     "it is a safetensors file, which holds weights but no graph; export the model to ONNX"},
    {0, "\x93NUMPY", "", "it is a NumPy array; give it to a model with --input"},
    {0, "ML\xEFR", "", "it is MLIR bytecode; print it as text with mlir-opt or iree-opt"},
    {0, "BC\xC0\xDE", "", "it is LLVM bitcode; print it as text with llvm-dis"},
    {0, "\xFD\x37zXZ", "", kArchive},
    {0, "\x28\xB5\x2F\xFD", "", kArchive},
    {0, "BZh", "1AY&SY", kArchive},
    {257, "ustar", "", kArchive},
    {0, "\n", "\x12\x0BPlaceholder", "it is a TensorFlow graph; convert it with tf2onnx"},
    {0, "", "<!DOCTYPE html", kWebPage},
    {0, "", "<!DOCTYPE HTML", kWebPage},
    {0, "", "<!doctype html", kWebPage},
    {0, "", "<html", kWebPage},
    {0, "<?xml", "<net ", "it is an OpenVINO model; open the ONNX model that it was made from"},
    {0, "<?xml", "<Error>", "it is a server's error message; download the file again"},
};

}  // namespace

std::string explainForeignFile(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 1024);
  for (const auto& [offset, magic, mention, explanation] : kSignatures)
    if (offset <= start.size() && start.substr(offset).starts_with(magic) &&
        start.find(mention) != std::string_view::npos)
      return std::string(explanation);
  return {};
}

}  // namespace irscope
