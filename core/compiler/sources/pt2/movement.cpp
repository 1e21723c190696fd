#include <algorithm>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Views, and ops that join, cut and repeat.

namespace irscope::pt2 {
namespace {

using namespace phrases;

Value viewed(Call& c) {
  Draft& d = c.d;
  if (c.has("dtype")) decline("it reads its bytes as another type");
  const Value shape =
      c.has("other") ? sizesOf(d, c.value("other")) : c.list(c.has("size") ? "size" : "shape");
  return reshape(d, c.anySelf(), c.isComplex() ? listOf(d, {shape, d.ints({2})}) : shape);
}

/// With the axes from `first` to `last` in other sizes.
Value regrouped(Draft& d, Value x, int64_t first, int64_t last, Value sizes) {
  return reshape(d, x, listOf(d, {sizesOf(d, x, 0, first), sizes, sizesOf(d, x, last + 1)}));
}

Value flattenedAxes(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  if (d.rank(x) == 0) return unsqueeze(d, x, {0});
  const int64_t last = c.axis("end_dim", -1);
  Value size = sizeOf(d, x, last);
  for (int64_t axis = c.axis("start_dim"); axis < last; ++axis)
    size = d.op("Mul", {size, sizeOf(d, x, axis)});
  return regrouped(d, x, c.axis("start_dim"), last, size);
}

/// An export has assumed that a symbolic size is not 1.
Value squeezed(Call& c) {
  Draft& d = c.d;
  const Value x = c.anySelf();
  Shape axes;
  for (const int64_t axis : c.selfRank() == 0 ? Shape{} : c.ints("dim", firstAxes(c.selfRank())))
    if (d.dims(x)[c.axisOf(axis)] == Dim(1)) axes.push_back(c.axisOf(axis));
  const auto& declared = d.root().results.at(0).declared;
  const bool keepsRank = declared && declared->dims && std::ssize(*declared->dims) == c.selfRank();
  return keepsRank ? x : squeeze(d, x, axes);
}

/// Its strides are of the storage, which is known only for the mean that a global pool has become.
Value restrided(Call& c) {
  const Node* source = c.d.sourceInFile(0).first;
  const Dims dims = c.d.dims(c.self());
  const auto& result = c.d.root().results.at(0).declared;
  const bool isPool = source && source->op.starts_with("aten.mean") && dims.size() == 4 &&
                      dims[2] == Dim(1) && dims[3] == Dim(1) && dims[1].isStatic();
  if (!isPool || !result || !source->results[0].declared ||
      result->dims != source->results[0].declared->dims || c.integer("storage_offset") != 0 ||
      c.ints("stride") != Shape{dims[1].value(), 1, dims[1].value(), dims[1].value()})
    decline("it reads its operand's storage in another order");
  return c.d.op("Identity", {c.self()});
}

Value permutedBy(Call& c, Shape order) {
  for (int64_t& axis : order) axis = c.axisOf(axis);
  if (c.isComplex()) order.push_back(c.selfRank());
  return transpose(c.d, c.anySelf(), order);
}

Value swapped(Call& c, int64_t a, int64_t b) {
  return swapAxes(c.d, c.anySelf(), c.axisOf(a), c.axisOf(b));
}

Value movedAxes(Call& c) {
  const Shape from = c.ints("source");
  const Shape to = c.ints("destination");
  if (from.size() != to.size() || c.selfRank() == 0) fail("its axes do not pair up");
  Shape order(c.selfRank(), -1);
  for (size_t i = 0; i < from.size(); ++i) order[c.axisOf(to[i])] = c.axisOf(from[i]);
  for (const int64_t axis : firstAxes(c.selfRank()))
    if (std::ranges::count(order, axis) == 0) *std::ranges::find(order, -1) = axis;
  return permutedBy(c, order);
}

/// A size of -1 stays as it is.
Value expanded(Call& c) {
  Draft& d = c.d;
  if (c.has("other")) return filled(d, sizesOf(d, c.value("other")), c.self());
  Values sizes = c.values("size");
  for (const int64_t size : d.attributes().integers("size")) sizes.push_back(d.integer(size));
  for (Value& size : sizes)
    if (d.producer(size).data && d.data(size)->toInts() == Shape{-1}) size = d.integer(1);
  return filled(d, listOf(d, sizes), c.self());
}

Value tiled(Call& c) {
  Draft& d = c.d;
  const Value counts = c.list(c.has("repeats") ? "repeats" : "dims");
  const int64_t lacking = d.extent(counts, 0) - d.rank(c.self());
  return d.op("Tile", {unsqueeze(d, c.self(), firstAxes(lacking)),
                       listOf(d, {d.ints(Shape(std::max<int64_t>(-lacking, 0), 1)), counts})});
}

Values promotedParts(Call& c) {
  Values parts = c.values("tensors");
  for (size_t i = 0; Value& part : parts) {
    if (c.isComplex(i++)) decline("it works on complex numbers");
    part = cast(c.d, part, c.resultType());
  }
  if (parts.empty()) fail("it has nothing to join");
  return parts;
}

/// An empty list goes with tensors of any rank.
Value joined(Call& c) {
  const Values all = promotedParts(c);
  Values parts = all;
  std::erase_if(parts, [&](Value part) { return c.d.dims(part) == Dims{0}; });
  return parts.empty() ? all[0] : concat(c.d, parts, c.integer("dim"));
}

void splitBy(Call& c, Value sizes) {
  c.finishAll(c.d.ops(std::max<size_t>(c.resultCount(), 1), "Split", {c.self(), sizes},
                      {{"axis", c.axis("dim")}}));
}

/// The last part has what is left.
void splitEvenly(Call& c, Value size) {
  Draft& d = c.d;
  const int64_t others = std::max<int64_t>(std::ssize(d.root().results) - 1, 0);
  Values sizes(others, size);
  sizes.push_back(
      d.op("Sub", {sizeOf(d, c.self(), c.axis("dim")), d.op("Mul", {size, d.ints({others})})}));
  splitBy(c, listOf(d, sizes));
}

void splitBySizes(Call& c) {
  if (c.has("split_sizes")) return splitBy(c, c.list("split_sizes"));
  if (c.overload() == "sizes") return splitBy(c, c.list("split_size"));
  splitEvenly(c, c.list("split_size"));
}

void splitIntoChunks(Call& c) {
  Draft& d = c.d;
  const Value count = d.ints({c.integer("chunks")});
  const Value roundedUp =
      d.op("Add", {sizeOf(d, c.self(), c.axis("dim")), d.op("Sub", {count, d.ints({1})})});
  splitEvenly(c, d.op("Div", {roundedUp, count}));
}

void unbind(Call& c) {
  for (int64_t i = 0; i < std::ssize(c.d.root().results); ++i)
    c.finish(pick(c.d, c.self(), c.axis("dim"), c.d.integer(i)), i);
}

Value rolled(Call& c) {
  Draft& d = c.d;
  const Shape axes = c.ints("dims");
  Value x = axes.empty() ? reshape(d, c.self(), d.ints({-1})) : c.self();
  for (int64_t i = 0; const int64_t axis : axes.empty() ? Shape{0} : axes) {
    const Value cut =
        d.op("Mod", {d.op("Neg", {entryOf(d, c.list("shifts"), i++)}), sizeOf(d, x, axis)});
    const Value turned = concat(
        d, {slice(d, x, axis, cut, d.ints({kToTheEnd})), slice(d, x, axis, d.ints({0}), cut)},
        axis);
    x = d.dims(turned) == d.dims(x) && !d.type(x).hasUnknown() ? turned
                                                               : reshape(d, turned, sizesOf(d, x));
  }
  return axes.empty() ? reshape(d, x, sizesOf(d, c.self())) : x;
}

OpConversion triangle(std::string name, int64_t isUpper) {
  return asCall(std::move(name), "Trilu", [isUpper](Call& c) {
    return c.d.op("Trilu", {c.self(), c.value("diagonal")}, {{"upper", isUpper}});
  });
}

void meshGrid(Call& c) {
  Draft& d = c.d;
  const Values lines = c.values("tensors");
  Shape places = firstAxes(std::ssize(lines));
  if (c.text("indexing") == "xy" && lines.size() > 1) std::swap(places[0], places[1]);
  Values sizes;
  for (const int64_t line : places) sizes.push_back(sizeOf(d, lines[line], 0));
  for (size_t i = 0; i < lines.size(); ++i) {
    Shape others = firstAxes(std::ssize(lines));
    std::erase(others, places[i]);
    c.finish(filled(d, listOf(d, sizes), unsqueeze(d, lines[i], others)), i);
  }
}

Value differences(Call& c) {
  Draft& d = c.d;
  if (c.integer("n", 1) != 1) decline("it takes differences repeatedly");
  const int64_t axis = c.axis("dim", -1);
  Values parts{c.promoted("prepend"), c.promoted("self"), c.promoted("append")};
  std::erase(parts, Value{});
  const Value x = concat(d, parts, axis);
  return d.op(d.dtype(x) == DType::Bool ? "Xor" : "Sub",
              {slice(d, x, axis, 1, kToTheEnd), slice(d, x, axis, 0, -1)});
}

}  // namespace

OpConversions movementConversions() {
  OpConversions all{
      asCall("flatten", "Reshape", flattenedAxes),
      asCall("unflatten", "Reshape",
             [](Call& c) {
               return regrouped(c.d, c.self(), c.axis("dim"), c.axis("dim"), c.list("sizes"));
             }),
      asCall("t", "Transpose", [](Call& c) { return swapped(c, 0, -1); }),
      asCall("mT", "Transpose", [](Call& c) { return swapped(c, -2, -1); }),
      asCall("swapaxes", "Transpose",
             [](Call& c) { return swapped(c, c.integer("axis0"), c.integer("axis1")); }),
      asCall("numpy_T", "Transpose", [](Call& c) { return c.d.op("Transpose", {c.self()}); }),
      asCall("stack", "Concat",
             [](Call& c) { return stack(c.d, promotedParts(c), c.integer("dim")); }),
      asCall("chunk", "Split", splitIntoChunks),
      asCall("unbind", "Gather", unbind),
      asCall("roll", "Concat", rolled),
      asCall("flip", "Slice", [](Call& c) { return reversed(c.d, c.self(), c.ints("dims")); }),
      triangle("triu", 1),
      triangle("tril", 0),
      asCall("meshgrid", "Expand", meshGrid),
      asCall("diff", "Sub", differences),
  };
  addAs(all, {"view", "view_copy", "view_as", "reshape", "reshape_as", "_unsafe_view"},
        asCall("", "Reshape", viewed));
  addAs(all, {"squeeze", "squeeze_copy"}, asCall("", "Squeeze", squeezed));
  addAs(all, {"unsqueeze", "unsqueeze_copy"}, asCall("", "Unsqueeze", [](Call& c) {
          return unsqueeze(c.d, c.anySelf(), {c.axisOf(c.integer("dim"), 1)});
        }));
  addAs(all, {"permute", "permute_copy"},
        asCall("", "Transpose", [](Call& c) { return permutedBy(c, c.ints("dims")); }));
  addAs(all, {"transpose", "transpose_copy"}, asCall("", "Transpose", [](Call& c) {
          return swapped(c, c.integer("dim0"), c.integer("dim1"));
        }));
  addAs(all, {"movedim", "moveaxis"}, asCall("", "Transpose", movedAxes));
  addAs(all, {"expand", "expand_copy", "expand_as", "broadcast_to"},
        asCall("", "Expand", expanded));
  addAs(all, {"as_strided"}, asCall("", "Identity", restrided));
  addAs(all, {"repeat", "tile"}, asCall("", "Tile", tiled));
  addAs(all, {"cat", "concat", "concatenate"}, asCall("", "Concat", joined));
  addAs(all, {"split", "split_with_sizes", "split_with_sizes_copy"},
        asCall("", "Split", splitBySizes));
  return all;
}

}  // namespace irscope::pt2
