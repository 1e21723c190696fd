#include "core/runtime/reference/containers.h"

#include <map>
#include <numeric>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"

namespace irscope {
namespace {

struct Call {
  const Attributes& attributes;
  std::span<const Datum> operands;

  bool has(size_t index) const { return index < operands.size() && operands[index]; }
  const Tensor& tensor(size_t index) const {
    if (!has(index) || !operands[index].tensor)
      fail("operand ", index, " is not a tensor of numbers");
    return operands[index].tensor;
  }
  const Sequence& sequence() const {
    if (!has(0) || !operands[0].sequence) fail("operand 0 is not a sequence of tensors");
    return *operands[0].sequence;
  }
  int64_t integer(size_t index) const {
    if (tensor(index).size() != 1) fail("operand ", index, " must hold one value");
    return tensor(index).toInts()[0];
  }
};

/// A copy goes in, as the tensor may lie in an arena that the next iteration of a loop reuses.
void insertInto(Sequence& sequence, size_t position, const Tensor& tensor) {
  if (tensor.dtype() != sequence.dtype)
    fail("its sequence holds ", nameOf(sequence.dtype), ", not ", nameOf(tensor.dtype()));
  sequence.tensors.insert(sequence.tensors.begin() + position, tensor.clone());
}

Datum construct(const Call& call) {
  Sequence sequence{call.tensor(0).dtype()};
  for (size_t i = 0; i < call.operands.size(); ++i) insertInto(sequence, i, call.tensor(i));
  return {.sequence = std::move(sequence)};
}

Datum makeEmpty(const Call& call) {
  return {.sequence = Sequence{dtypeFromOnnx(call.attributes.integer("dtype", 1))}};
}

Datum insert(const Call& call) {
  Sequence sequence = call.sequence();
  const int64_t size = std::ssize(sequence.tensors);
  const int64_t position = call.has(2) ? call.integer(2) : size;
  insertInto(sequence, position == size ? size : normalizeIndex(position, size), call.tensor(1));
  return {.sequence = std::move(sequence)};
}

Datum erase(const Call& call) {
  Sequence sequence = call.sequence();
  std::vector<Tensor>& tensors = sequence.tensors;
  tensors.erase(tensors.begin() +
                normalizeIndex(call.has(1) ? call.integer(1) : -1, std::ssize(tensors)));
  return {.sequence = std::move(sequence)};
}

Datum at(const Call& call) {
  const std::vector<Tensor>& tensors = call.sequence().tensors;
  return {tensors[normalizeIndex(call.integer(1), std::ssize(tensors))]};
}

Datum length(const Call& call) {
  return {Tensor::ofInts({std::ssize(call.sequence().tensors)}).reshaped({})};
}

std::vector<int64_t> splitSizes(const Call& call, int64_t extent) {
  if (call.has(1) && call.tensor(1).rank() > 0) return call.tensor(1).toInts();
  const int64_t chunk = call.has(1) ? call.integer(1) : 1;
  if (chunk < 1) fail("it cannot split into parts of ", chunk);
  std::vector<int64_t> sizes(extent / chunk, chunk);
  if (extent % chunk != 0) sizes.push_back(extent % chunk);
  return sizes;
}

Datum split(const Call& call) {
  const Tensor& source = call.tensor(0);
  const size_t axis = normalizeAxis(call.attributes.integer("axis"), source.rank());
  const int64_t extent = source.shape()[axis];
  const Shape strides = stridesOf(source.shape());
  const bool dropsAxis = !call.has(1) && call.attributes.integer("keepdims", 1) == 0;
  Sequence parts{source.dtype()};
  int64_t start = 0;
  for (const int64_t size : splitSizes(call, extent)) {
    if (size < 0 || size > extent - start) fail("its sizes do not add up to ", extent);
    Shape shape = source.shape();
    shape[axis] = size;
    const Tensor part = stridedCopy(source, shape, strides, start * strides[axis]);
    if (dropsAxis) shape.erase(shape.begin() + axis);
    parts.tensors.push_back(part.reshaped(shape));
    start += size;
  }
  if (start != extent) fail("its sizes do not add up to ", extent);
  return {.sequence = std::move(parts)};
}

Datum concat(const Call& call) {
  if (call.sequence().tensors.empty()) fail("its sequence is empty");
  const Joint joint = call.attributes.integer("new_axis") != 0 ? Joint::NewAxis : Joint::SameAxis;
  return {joinAlong(call.sequence().tensors, call.attributes.integer("axis"), joint)};
}

Datum wrap(const Call& call) { return call.has(0) ? call.operands[0] : Datum{}; }

Datum hasElement(const Call& call) { return {Tensor::scalar(DType::Bool, call.has(0) ? 1 : 0)}; }

Datum unwrap(const Call& call) {
  if (!call.has(0)) fail("its optional is empty");
  return call.operands[0];
}

const std::map<std::string_view, Datum (*)(const Call&)>& meanings() {
  static const std::map<std::string_view, Datum (*)(const Call&)> byName{
      {"SequenceConstruct", construct},
      {"SequenceEmpty", makeEmpty},
      {"SequenceInsert", insert},
      {"SequenceErase", erase},
      {"SequenceAt", at},
      {"SequenceLength", length},
      {"SplitToSequence", split},
      {"ConcatFromSequence", concat},
      {"Optional", wrap},
      {"OptionalHasElement", hasElement},
      {"OptionalGetElement", unwrap},
      {"Identity", wrap},
  };
  return byName;
}

}  // namespace

bool isContainerOp(std::string_view op) { return meanings().contains(op); }

Datum runContainerOp(const Node& op, std::span<const Datum> operands) {
  return meanings().at(op.kind)({op.attributes, operands});
}

}  // namespace irscope
