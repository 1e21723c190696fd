#include "core/compiler/sources/onnx/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <climits>

#include "core/compiler/ops/standard/protos.h"
#include "core/support/error.h"

namespace irscope {

std::string serialiseOnnxTensor(const Tensor& tensor, const std::string& name) {
  if (tensor.byteSize() > INT_MAX / 1024 * 1023) {
    fail('\'', name, "' takes ", byteSize(tensor.byteSize()), ", and an ONNX file holds 2 GiB");
  }
  onnx::TensorProto proto;
  proto.set_name(name);
  writeTensor(proto, tensor);
  return proto.SerializeAsString();
}

}  // namespace irscope
