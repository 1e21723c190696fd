#include "core/compiler/sources/onnx/model_file.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx/onnx_pb.h>

#include "core/compiler/sources/onnx/limits.h"
#include "core/compiler/sources/onnx/model_text.h"
#include "core/platform/files.h"
#include "core/support/encodings.h"
#include "core/support/error.h"
#include "core/support/foreign_files.h"

namespace irscope {
namespace {

/// The size that the file would need to hold the top-level field in which it ends; else 0.
uint64_t sizeIfCutOff(std::string_view bytes) {
  constexpr uint32_t kIrVersionTag = 0x08;
  constexpr uint32_t kVarint = 0;
  constexpr uint32_t kLengthDelimited = 2;
  if (bytes[0] != kIrVersionTag || bytes.size() > INT32_MAX) return 0;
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
  if (const uint64_t needed = sizeIfCutOff(bytes))
    return cat("it is cut off at byte ", bytes.size(), " of at least ", needed);
  if (std::string foreign = explainForeignFile(bytes); !foreign.empty()) return foreign;
  if (bytes.size() > INT32_MAX) return "those are under 2 GiB, with larger weights in other files";
  return cat("its bytes do not parse as one, or its graphs nest over ", kMaxModelNesting, " deep");
}

/// Hands out bytes in blocks. Those of a mapped file leave memory once they have been read.
class BlockStream : public google::protobuf::io::ZeroCopyInputStream {
 public:
  BlockStream(std::string_view bytes, const MappedFile* source)
      : blocks_(bytes.data(), static_cast<int>(bytes.size()), kBlockBytes), source_(source) {}

  bool Next(const void** data, int* size) override {
    if (source_ != nullptr) source_->release(ByteCount());
    return blocks_.Next(data, size);
  }
  void BackUp(int count) override { blocks_.BackUp(count); }
  bool Skip(int count) override { return blocks_.Skip(count); }
  int64_t ByteCount() const override { return blocks_.ByteCount(); }

 private:
  static constexpr int kBlockBytes = 4 << 20;

  google::protobuf::io::ArrayInputStream blocks_;
  const MappedFile* source_;
};

bool parseBinary(std::string_view bytes, onnx::ModelProto& model, const MappedFile* source) {
  if (bytes.size() > INT32_MAX) return false;
  BlockStream blocks(bytes, source);
  google::protobuf::io::CodedInputStream stream(&blocks);
  stream.SetRecursionLimit(kMaxMessageNesting);
  return model.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

void parseUnpacked(std::string_view bytes, onnx::ModelProto& model, const MappedFile* source) {
  constexpr std::string_view kNoModel = "not a readable ONNX model: ";
  if (bytes.empty()) fail("the file is empty");
  if (isOnnxText(decodeText(std::string(bytes.substr(0, 8192)))))
    parseModelText(decodeText(std::string(bytes)), model);
  else if (!parseBinary(bytes, model, source))
    fail(kNoModel, diagnose(bytes));
  if (!model.has_graph()) {
    const std::string foreign = explainForeignFile(bytes);
    if (!foreign.empty()) fail(kNoModel, foreign);
    fail(kNoModel, "it holds no graph", model.has_ir_version() ? ", and may be cut off" : "");
  }
  if (model.opset_import().empty() && model.ir_version() >= 3)
    fail(kNoModel, "it names no opset, and may be cut off");
}

}  // namespace

void parseModel(std::string_view bytes, onnx::ModelProto& model, const MappedFile* source) {
  if (isGzip(bytes)) return parseUnpacked(gunzip(bytes), model, nullptr);
  parseUnpacked(bytes, model, source);
}

std::string binaryFormOf(std::string_view bytes) {
  onnx::ModelProto model;
  parseModel(bytes, model);
  return model.SerializeAsString();
}

}  // namespace irscope
