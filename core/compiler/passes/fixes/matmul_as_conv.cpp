#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

Tensor scaled(const Tensor& tensor, double factor) {
  if (factor == 1) return tensor;
  std::vector<double> values = tensor.toDoubles();
  for (double& value : values) value *= factor;
  return Tensor::fromDoubles(tensor.dtype(), tensor.shape(), values);
}

/// The rows as images of one pixel. After a global pool they already were, one view earlier.
Value asPixels(const Match& match, Value rows, int64_t depth) {
  const Node& source = match.rewriter().producer(rows);
  if (source.def && source.def->fusion == Fusion::View) {
    const Dims* dims = match.dims(source.operand(0));
    if (dims && dims->size() == 4 && Dims(dims->begin() + 1, dims->end()) == Dims{depth, 1, 1})
      return source.operand(0);
  }
  return match.op("Reshape", ".pixels",
                  {rows, match.constant(".pixel_shape", Tensor::ofInts({-1, depth, 1, 1}))});
}

bool matMulToConv(const Match& match) {
  const Node& node = match.root();
  if (!node.is("Gemm") && !node.is("MatMul")) return false;
  const Tensor* matrix = match.rewriter().constant(node.operand(1));
  const Tensor* bias = match.rewriter().constant(node.operand(2));
  const Dims* dims = match.dims(node.result());
  if (!matrix || matrix->rank() != 2 || matrix->size() == 0 || !isFloat(matrix->dtype()))
    return match.decline("its weights are not a constant matrix of floats");
  if (node.attributes.integer("transA") != 0) return match.decline("it transposes its input");
  if (node.operand(2) && (!bias || (bias->rank() == 2 && bias->shape()[0] != 1)))
    return match.decline("its bias is not one constant for each column");

  std::vector<int64_t> target;
  for (const Dim size : dims ? *dims : Dims{})
    target.push_back(size.isStatic() ? size.value() : -1);
  if (!dims || std::ranges::count(target, -1) > 1 || std::ranges::count(target, 0) > 0)
    return match.decline("no constant shape describes its result");

  const Tensor filters =
      node.attributes.integer("transB") != 0 ? *matrix : transpose(*matrix, {1, 0});
  const int64_t columns = filters.shape()[0];
  const int64_t depth = filters.shape()[1];
  return match.replace({}, [&] {
    std::vector<Value> operands{
        asPixels(match, node.operand(0), depth),
        match.constant(
            ".weight",
            scaled(filters, node.attributes.real("alpha", 1)).reshaped({columns, depth, 1, 1}))};
    if (bias)
      operands.push_back(
          match.constant(".bias", scaled(broadcastTo(bias->reshaped({bias->size()}), {columns}),
                                         node.attributes.real("beta", 1))));
    const Value conv = match.op("Conv", "", operands, {{"kernel_shape", Shape{1, 1}}});
    return match.op("Reshape", ".rows", {conv, match.constant(".shape", Tensor::ofInts(target))});
  });
}

FixPass matMulAsConv() {
  return {.id = "matmul-as-conv",
          .title = "Rewrite Gemm and MatMul as 1×1 convolutions",
          .rank = 40,
          .pass = patternPass(
              {}, "A product with constant weights is a 1×1 Conv over an image of one pixel.",
              {{"matmul-to-conv", "", matMulToConv}}),
          .removedKinds = {"Gemm", "MatMul"}};
}

const FixRegistration kMatMulAsConv{matMulAsConv};

}  // namespace
}  // namespace irscope
