#include "core/compiler/onnx/model_file.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"

namespace irscope {
namespace {

/// The size that the file would need to hold the top-level field in which it ends; else 0.
uint64_t sizeIfCutOff(std::string_view bytes) {
  constexpr uint32_t kIrVersionTag = 0x08;
  constexpr uint32_t kVarint = 0;
  constexpr uint32_t kLengthDelimited = 2;
  if (bytes[0] != kIrVersionTag) return 0;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  while (const uint32_t tag = stream.ReadTag()) {
    uint64_t number = 0;
    if (tag % 8 != kVarint && tag % 8 != kLengthDelimited) return 0;
    if (!stream.ReadVarint64(&number)) return bytes.size() + 1;
    if (tag % 8 == kVarint) continue;
    if (number > INT32_MAX) return 0;
    const uint64_t end = stream.CurrentPosition() + number;
    if (!stream.Skip(static_cast<int>(number))) return end;
  }
  return 0;
}

std::string diagnose(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  const auto mentions = [&](std::string_view text) { return start.find(text) != start.npos; };
  if (start.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; fetch the model with `git lfs pull`";
  if (mentions("<!DOCTYPE") || mentions("<!doctype") || mentions("<html"))
    return "it is a web page; download the raw file instead";
  if (start.starts_with("PK\x03\x04") || start.starts_with("\x80\x02"))
    return "it is a zip or pickle file; convert a PyTorch model with torch.onnx.export";
  if (start.find("TFL3") == 4) return "it is a TensorFlow Lite model; convert it with tf2onnx";
  if (const uint64_t needed = sizeIfCutOff(bytes))
    return cat("it is cut off at byte ", bytes.size(), " of at least ", needed);
  return "its bytes do not parse as one";
}

}  // namespace

void readModelFile(const std::string& path, onnx::ModelProto& model) {
  const auto file = MappedFile::open(path);
  const std::string_view bytes = file->bytes();
  if (bytes.empty()) fail(path, ": the file is empty");
  if (bytes.size() > INT32_MAX)
    fail(path, ": not an ONNX model: those are under 2 GiB, with larger weights in other files");
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    fail(path, ": not a readable ONNX model: ", diagnose(bytes));
  if (!model.has_graph())
    fail(path, ": not a readable ONNX model: it holds no graph",
         model.has_ir_version() ? ", and may be cut off" : "");
  if (model.opset_import().empty() && model.ir_version() >= 3)
    fail(path, ": not a readable ONNX model: it names no opset, and may be cut off");
}

}  // namespace irscope
