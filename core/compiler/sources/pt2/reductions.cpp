#include <cmath>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

namespace irscope::pt2 {
namespace {

using namespace phrases;

/// None stands for all.
Shape reducedAxes(const Call& c) {
  const Shape axes = c.ints("dim");
  return axes.empty() ? firstAxes(c.selfRank()) : axes;
}

Value reducedBy(Call& c, std::string_view kind, Value x) {
  const bool isOfTruth = c.d.dtype(x) == DType::Bool;
  return (isOfTruth ? reduceTruth : reduce)(c.d, kind, x, reducedAxes(c), c.flag("keepdim"));
}

OpConversion reduction(std::string name, std::string_view kind) {
  return asCall(std::move(name), kind,
                [kind](Call& c) { return reducedBy(c, kind, c.promoted("self")); });
}

Value indexOfExtreme(Call& c, std::string_view kind) {
  Draft& d = c.d;
  const Value x = d.dtype(c.self()) == DType::Bool ? c.as("self", DType::I32) : c.self();
  if (c.has("dim"))
    return d.op(kind, {x}, {{"axis", c.axis("dim")}, {"keepdims", c.integer("keepdim")}});
  const Value index = d.op(kind, {reshape(d, x, d.ints({-1}))}, {{"keepdims", int64_t{0}}});
  return c.flag("keepdim") ? unsqueeze(d, index, firstAxes(d.rank(x))) : index;
}

/// Of two tensors, of one, or along an axis with its index. `which` is "Max" or "Min".
void extreme(Call& c, std::string_view which) {
  if (c.has("other")) return c.finish(c.d.op(which, {c.promoted("self"), c.promoted("other")}));
  c.finish(reducedBy(c, cat("Reduce", which), c.self()));
  if (c.d.isWanted(1)) c.finish(indexOfExtreme(c, cat("Arg", which)), 1);
}

OpConversion spread(std::string name, bool takesRoot) {
  return asCall(std::move(name), "ReduceMean", [takesRoot](Call& c) {
    Draft& d = c.d;
    const Value x = c.self();
    const Value centred = d.op("Sub", {x, reduce(d, "ReduceMean", x, reducedAxes(c), true)});
    Value variance = reducedBy(c, "ReduceMean", d.op("Mul", {centred, centred}));
    if (const double correction = c.real("correction", c.real("unbiased", 1)); correction != 0) {
      Value count = d.integer(1);
      for (const int64_t axis : reducedAxes(c))
        count = d.op("Mul", {count, squeeze(d, sizeOf(d, x, axis), {0})});
      count = cast(d, count, DType::F64);
      const Value factor = d.op("Div", {count, d.op("Sub", {count, d.like(count, correction)})});
      variance = d.op("Mul", {variance, cast(d, factor, d.dtype(x))});
    }
    c.finish(takesRoot ? d.op("Sqrt", {variance}) : variance);
    if (d.isWanted(1)) c.finish(reducedBy(c, "ReduceMean", x), 1);
  });
}

Value vectorNorm(Call& c) {
  Draft& d = c.d;
  const Value x = c.promoted("self");
  const double order = c.real(c.has("p") ? "p" : "ord", 2);
  if (order == 0) decline("it counts elements");
  if (d.rank(x) > 0 && (order == 1 || order == 2))
    return reducedBy(c, order == 1 ? "ReduceL1" : "ReduceL2", x);
  const Value sizes = d.op("Abs", {x});
  if (std::isinf(order)) return reducedBy(c, order > 0 ? "ReduceMax" : "ReduceMin", sizes);
  return d.op("Pow", {reducedBy(c, "ReduceSum", d.op("Pow", {sizes, d.like(x, order)})),
                      d.like(x, 1 / order)});
}

Values sorted(Call& c, Value count, bool isDescending) {
  return c.d.ops(2, "TopK", {c.self(), count},
                 {{"axis", c.axis("dim", -1)}, {"largest", int64_t{isDescending}}});
}

Values whollySorted(Call& c) {
  return sorted(c, sizeOf(c.d, c.self(), c.axis("dim", -1)), c.flag("descending"));
}

}  // namespace

OpConversions reductionConversions() {
  OpConversions all{
      reduction("sum", "ReduceSum"),
      reduction("mean", "ReduceMean"),
      reduction("prod", "ReduceProd"),
      reduction("amax", "ReduceMax"),
      reduction("amin", "ReduceMin"),
      reduction("any", "ReduceMax"),
      reduction("all", "ReduceMin"),
      reduction("logsumexp", "ReduceLogSumExp"),
      spread("var", false),
      spread("var_mean", false),
      spread("std", true),
      spread("std_mean", true),
      asCall("max", "ReduceMax", [](Call& c) { extreme(c, "Max"); }),
      asCall("min", "ReduceMin", [](Call& c) { extreme(c, "Min"); }),
      asCall("argmax", "ArgMax", [](Call& c) { return indexOfExtreme(c, "ArgMax"); }),
      asCall("argmin", "ArgMin", [](Call& c) { return indexOfExtreme(c, "ArgMin"); }),
      asCall("cumsum", "CumSum",
             [](Call& c) {
               return c.d.op("CumSum", {c.promoted("self"), c.d.integer(c.axis("dim"))});
             }),
      asCall("topk", "TopK",
             [](Call& c) { c.finishAll(sorted(c, c.list("k"), c.flag("largest", true))); }),
      asCall("sort", "TopK", [](Call& c) { c.finishAll(whollySorted(c)); }),
      asCall("argsort", "TopK", [](Call& c) { return whollySorted(c)[1]; }),
  };
  addAs(all, {"linalg_vector_norm", "norm"}, asCall("", "ReduceL2", vectorNorm));
  return all;
}

}  // namespace irscope::pt2
