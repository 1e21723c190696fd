#include "core/runtime/tensors/saved_tensor.h"

#include <algorithm>

#include "core/support/error.h"

namespace irscope {

std::optional<Quantisation> SavedFormat::quantisationOf(const std::string& name) const {
  auto found = quantisations.find(name);
  if (found == quantisations.end()) found = quantisations.find("");
  return found == quantisations.end() ? std::nullopt : std::optional(found->second);
}

Tensor reinterpreted(const Tensor& bytes, DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  std::copy_n(bytes.bytes(), tensor.byteSize(), tensor.mutableBytes());
  return tensor;
}

Tensor readAsInput(const SavedTensor& saved, const std::string& name, const Type& type,
                   const SavedFormat& format) {
  Tensor tensor = saved.load();
  const std::optional<Shape> shape = type.staticShape();
  Form form{format.channelsLast == true, format.quantisationOf(name)};
  if (saved.isRaw) {
    const DType dtype = format.rawType == DType::Unknown ? type.dtype : format.rawType;
    if (!shape) {
      fail(saved.path, ": a raw file has no shape, so pin that of the input '", name, "', ",
           type.toString());
    }
    const int64_t bytes = elementCount(*shape) * bitWidth(dtype) / 8;
    if (bytes != tensor.size()) {
      fail(saved.path, ": it has ", tensor.size(), " bytes, where ", bytes, " were expected for '",
           name, "' as ", nameOf(dtype), toString(*shape));
    }
    tensor = reinterpreted(tensor, dtype, form.channelsLast ? channelsLastShape(*shape) : *shape);
  } else if (!format.channelsLast && type.dims && tensor.rank() >= 4 &&
             std::ssize(*type.dims) == tensor.rank() && (*type.dims)[1].isStatic()) {
    const int64_t channels = (*type.dims)[1].value();
    form.channelsLast = tensor.shape()[1] != channels && tensor.shape().back() == channels;
  }
  if (!isFloat(type.dtype)) form.quantisation.reset();
  tensor = decode(tensor, form);
  return isFloat(type.dtype) && isFloat(tensor.dtype()) ? tensor.castTo(type.dtype) : tensor;
}

}  // namespace irscope
