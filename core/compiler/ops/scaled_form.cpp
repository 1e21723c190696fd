#include "core/compiler/ops/scaled_form.h"

#include "core/compiler/ops/op_def.h"

namespace irscope {

ScaledForm::ScaledForm(const Node& op)
    : plain(descriptionOf(op).layer.plain), attributes(op.attributes) {
  if (plain == "Where") throw Unsupported(op.op);
  attributes.erase("channels_last");
  attributes.erase("opset");
  if (plain == "Softmax" && op.attributes.integer("opset") < 13) {
    attributes.set("flatten", int64_t{1});
    attributes.set("axis", attributes.integer("axis", 1));
  }
  if (plain == "Gemm") attributes.set("beta", attributes.real("alpha", 1));
  if (plain == "Concat") {
    for (size_t place = 2; place < op.operands.size(); place += 3) operands.push_back({place});
    resultScale = 0;
    return;
  }
  operands.push_back({0, plain == "MatMul" ? -2 : 1});
  if (plain != "Conv" && plain != "MatMul" && plain != "Gemm" && plain != "Add" && plain != "Mul")
    return;
  operands.push_back({3, plain == "Conv" || attributes.integer("transB") != 0 ? 0 : -1});
  resultScale = plain == "Gemm" ? 7 : 6;
  if (const auto place = descriptionOf(op).layer.bias; place && op.operand(*place)) bias = place;
}

Tensor biasScalesOf(const Tensor& left, const Tensor& right) {
  std::vector<double> steps = right.toDoubles();
  for (double& step : steps) step *= left.at(0);
  return Tensor::fromDoubles(DType::F32, right.shape(), steps);
}

}  // namespace irscope
