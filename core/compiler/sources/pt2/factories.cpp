#include <algorithm>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Ops that make a tensor from numbers and sizes, and those that read numbers and sizes from one.

namespace irscope::pt2 {
namespace {

using namespace phrases;

/// Without a `number`, it has the argument "fill_value" or "value".
OpConversion filling(std::optional<double> number) {
  return asCall("", "Expand", [number](Call& c) {
    Draft& d = c.d;
    if (!isNumeric(c.resultType())) decline("its type is ", nameOf(c.resultType()));
    const Value filler = number ? d.constant(Tensor::scalar(c.resultType(), *number))
                                : c.promoted(c.has("value") ? "value" : "fill_value");
    return filled(d, c.has("size") ? c.list("size") : sizesOf(d, c.self()), filler);
  });
}

Value countUp(Call& c) {
  Draft& d = c.d;
  Values bounds{c.value("start"), c.value("end"), c.value("step")};
  const bool hasReals =
      std::ranges::any_of(bounds, [&](Value x) { return x && isFloat(d.dtype(x)); });
  if (!bounds[0]) bounds[0] = d.integer(0);
  if (!bounds[2]) bounds[2] = d.integer(1);
  for (Value& bound : bounds) bound = cast(d, bound, hasReals ? DType::F64 : DType::I64);
  return d.op("Range", bounds);
}

Value evenSteps(Call& c) {
  Draft& d = c.d;
  const Value start = c.as("start", DType::F64);
  const Value count = c.as("steps", DType::I64);
  const Value gaps =
      cast(d, d.op("Max", {d.op("Sub", {count, d.integer(1)}), d.integer(1)}), DType::F64);
  const Value step = d.op("Div", {d.op("Sub", {c.as("end", DType::F64), start}), gaps});
  const Value counts = cast(d, d.op("Range", {d.integer(0), count, d.integer(1)}), DType::F64);
  return d.op("Add", {start, d.op("Mul", {counts, step})});
}

Value unitMatrix(Call& c) {
  Draft& d = c.d;
  const auto upTo = [&](std::string_view name) {
    return d.op("Range", {d.integer(0), c.value(name), d.integer(1)});
  };
  return d.op("Equal", {unsqueeze(d, upTo("n"), {1}), upTo(c.has("m") ? "m" : "n")});
}

Value oneHot(Call& c) {
  Draft& d = c.d;
  if (c.integer("num_classes", -1) < 0) decline("its number of classes depends on values");
  const Value classes = d.op("Range", {d.integer(0), c.value("num_classes"), d.integer(1)});
  return d.op("Equal", {unsqueeze(d, c.self(), {-1}), classes});
}

}  // namespace

OpConversions factoryConversions() {
  OpConversions all{
      asCall("arange", "Range", countUp),
      asCall("linspace", "Range", evenSteps),
      asCall("eye", "Equal", unitMatrix),
      asCall("one_hot", "Equal", oneHot),
      asCall("scalar_tensor", "Cast", [](Call& c) { return c.promoted("s"); }),
      asCall("copy", "Expand",
             [](Call& c) {
               const Value source = c.value("src");
               return c.d.dims(source) == c.d.dims(c.self()) && !c.d.type(source).hasUnknown()
                          ? source
                          : filled(c.d, sizesOf(c.d, c.self()), source);
             }),
      asCall("sym_size", "Shape",
             [](Call& c) {
               return pick(c.d, c.d.shared("Shape", {c.anySelf()}), 0, c.d.integer(c.axis("dim")));
             }),
      asCall("sym_numel", "Size", [](Call& c) { return c.d.op("Size", {c.self()}); }),
  };
  addAs(all, {"item", "_local_scalar_dense"},
        asCall("", "Reshape", [](Call& c) { return reshape(c.d, c.self(), c.d.ints({})); }));
  addAs(all,
        {"zeros", "zeros_like", "new_zeros", "zero", "empty", "empty_like", "new_empty",
         "empty_strided", "empty_permuted"},
        filling(0));
  addAs(all, {"ones", "ones_like", "new_ones"}, filling(1));
  addAs(all, {"full", "full_like", "new_full", "fill"}, filling(std::nullopt));
  return all;
}

}  // namespace irscope::pt2
