#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <map>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/type.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/platform/files.h"
#include "core/support/error.h"

namespace irscope {

/// A tensor's data lies in another file, which cannot be read. The graph is still of use.
class ExternalDataError : public Error {
 public:
  using Error::Error;
};

/// Reads ONNX's tensors and attributes, mapping each file of external data once.
class TensorReader {
 public:
  TensorReader(std::string modelPath, OutsideData outside)
      : modelPath_(std::move(modelPath)), outside_(outside) {}

  /// Takes the raw bytes out of `proto`, so that weights are not held twice.
  Tensor take(onnx::TensorProto& proto);
  Tensor densify(onnx::SparseTensorProto proto);
  /// For an attribute that is not a graph.
  Attribute read(const onnx::AttributeProto& proto);
  /// Of the external data that has been asked for.
  std::vector<std::string> paths() const;

 private:
  Tensor mapExternal(const onnx::TensorProto& proto, DType dtype, const Shape& shape);

  std::shared_ptr<const MappedFile> openExternal(const std::string& location) const;

  std::string modelPath_;
  OutsideData outside_;
  int64_t densifiedBytes_ = 0;
  std::map<std::string, std::shared_ptr<const MappedFile>> files_;
};

}  // namespace irscope
