#include <algorithm>
#include <ranges>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/layer.h"

// Ops that move elements about, and those that read or make shapes.

namespace irscope::tflite {
namespace {

using namespace phrases;

/// A view of complex numbers is one of their pairs of reals.
void finishView(Layer& layer, const std::function<Value(Value)>& view) {
  if (!layer.isComplex(0)) return layer.finish(view(layer.copied(0)));
  if (!isFloat(layer.d.dtype(layer.stored(0)))) decline("it works on complex numbers");
  layer.d.set(view(layer.stored(0)));
}

void reshapeStored(Layer& layer) {
  Draft& d = layer.d;
  const bool isListed = layer.has(1) && d.rank(layer.stored(1)) == 1;
  Shape written = layer.options().integers("new_shape");
  if (written == Shape{0}) written.clear();  // How old converters wrote a scalar.
  Value shape = isListed ? layer.indices(1) : d.ints(written);
  if (layer.isComplex(0)) shape = listOf(d, {shape, d.ints({2})});
  finishView(layer, [&](Value x) { return reshape(d, x, shape); });
}

void squeezeStored(Layer& layer) {
  Draft& d = layer.d;
  Shape axes = layer.options().integers("squeeze_dims");
  for (int64_t& axis : axes) axis -= axis < 0 && layer.isComplex(0) ? 1 : 0;
  finishView(layer,
             [&](Value x) { return axes.empty() ? d.op("Squeeze", {x}) : squeeze(d, x, axes); });
}

void expandDims(Layer& layer) {
  layer.finish(unsqueeze(layer.d, layer.copied(0), {layer.setting(1, "axes")}));
}

void transposeStored(Layer& layer) {
  Draft& d = layer.d;
  Shape order = d.knownInts(layer.stored(1), "axes");
  for (int64_t& axis : order) axis = d.axis(layer.stored(0), axis);
  if (!std::ranges::is_permutation(order, firstAxes(d.rank(layer.stored(0)))))
    fail("its axes are no permutation");
  const Node& source = d.producer(layer.stored(0));
  if (order == kToNchw && source.is("Transpose") && source.attributes.integers("perm") == kToNhwc)
    return d.set(source.operand(0));
  // On the integers, where the next op can read past it.
  if (order == kToNhwc) return d.set(transpose(d, layer.stored(0), order));
  layer.finish(layer.permuted(0, order));
}

Values allReal(Layer& layer) {
  Values parts;
  for (size_t i = 0; i < layer.operandCount(); ++i) parts.push_back(layer.real(i));
  return parts;
}

void concatenate(Layer& layer) {
  layer.turnIfFree(0, layer.operandCount());
  layer.finish(concat(layer.d, allReal(layer), layer.axis(0, layer.options().integer("axis"))));
}

void pack(Layer& layer) {
  layer.finish(stack(layer.d, allReal(layer), layer.options().integer("axis")));
}

void unpack(Layer& layer) {
  Draft& d = layer.d;
  const Value whole = layer.copied(0);
  for (int64_t i = 0; i < std::ssize(d.root().results); ++i)
    layer.finish(pick(d, whole, layer.options().integer("axis"), d.integer(i)), i);
}

/// Without `sizes`, into equal parts. One size may be -1, for the rest.
void splitInto(Layer& layer, size_t operand, int64_t writtenAxis, const Shape& sizes) {
  Draft& d = layer.d;
  layer.turnIfFree(operand);
  const Value whole = layer.copied(operand);
  const int64_t axis = layer.axis(operand, writtenAxis);
  const int64_t count = std::ssize(d.root().results);
  if (count == 0) fail("it has no result");
  Value rest = sizeOf(d, whole, axis);
  for (const int64_t size : sizes) rest = d.op("Sub", {rest, d.ints({std::max<int64_t>(size, 0)})});
  Values lengths;
  for (const int64_t size : sizes) lengths.push_back(size < 0 ? rest : d.ints({size}));
  if (sizes.empty()) lengths.assign(count, d.op("Div", {rest, d.ints({count})}));
  for (size_t i = 0;
       const Value part : d.ops(count, "Split", {whole, listOf(d, lengths)}, {{"axis", axis}}))
    layer.finish(part, i++);
}

/// The bounds of one Slice.
struct Cuts {
  Values begins;
  Values ends;
  Shape axes;
  Shape steps;

  void add(Draft& d, Value x, int64_t axis, Value begin, Value end, int64_t step) {
    const Dim size = d.dims(x).at(axis);
    const bool isWhole = step == 1 && d.data(begin) && d.data(begin)->toInts()[0] == 0 &&
                         d.data(end) &&
                         d.data(end)->toInts()[0] >= (size.isStatic() ? size.value() : kToTheEnd);
    if (isWhole) return;
    begins.push_back(begin);
    ends.push_back(end);
    axes.push_back(axis);
    steps.push_back(step);
  }

  Value of(Draft& d, Value x) const {
    if (axes.empty()) return x;
    return d.op("Slice", {x, listOf(d, begins), listOf(d, ends), d.ints(axes), d.ints(steps)});
  }
};

void sliceBySizes(Layer& layer) {
  Draft& d = layer.d;
  layer.turnIfFree();
  const Value x = layer.copied(0);
  Cuts cuts;
  for (int64_t axis = 0; axis < d.rank(x); ++axis) {
    const Value begin = entryOf(d, layer.stored(1), axis);
    const Value size = entryOf(d, layer.stored(2), axis);
    const Value isRest = d.op("Less", {size, d.ints({0})});
    const Value end = d.op("Add", {begin, size});
    const Value last = d.ints({kToTheEnd});
    cuts.add(d, x, layer.axis(0, axis), begin,
             !d.data(isRest)              ? d.op("Where", {isRest, last, end})
             : d.data(isRest)->at(0) != 0 ? last
                                          : end,
             1);
  }
  layer.finish(cuts.of(d, x));
}

/// As NumPy's indexing, with a bit of each mask for each entry of the index.
void stridedSlice(Layer& layer) {
  Draft& d = layer.d;
  const auto isSet = [&](std::string_view mask, size_t entry) {
    return (layer.options().integer(mask) >> entry & 1) != 0;
  };
  const Shape steps = d.knownInts(layer.stored(3), "strides");
  if (steps.size() > 31) fail("it has ", steps.size(), " strides");
  int64_t indexed = 0;
  for (size_t i = 0; i < steps.size(); ++i)
    indexed += isSet("ellipsis_mask", i) || isSet("new_axis_mask", i) ? 0 : 1;
  if (layer.options().integer("new_axis_mask") == 0 &&
      layer.options().integer("shrink_axis_mask") == 0)
    layer.turnIfFree();
  Value x = layer.copied(0);
  if (indexed > d.rank(x))
    fail("it cuts more axes than its operand has: ", indexed, " of ", d.rank(x));

  Cuts cuts;
  std::vector<std::pair<int64_t, Value>> picks;
  Shape added;
  int64_t axis = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (isSet("ellipsis_mask", i)) {
      axis += d.rank(x) - indexed;
    } else if (isSet("new_axis_mask", i)) {
      added.push_back(axis + std::ssize(added) - std::ssize(picks));
    } else {
      const auto bound = [&](size_t operand, std::string_view mask, int64_t open) {
        return isSet(mask, i) ? d.ints({open})
                              : entryOf(d, layer.stored(operand), static_cast<int64_t>(i));
      };
      const Value begin = bound(1, "begin_mask", steps[i] > 0 ? 0 : -1);
      Value end = bound(2, "end_mask", steps[i] > 0 ? kToTheEnd : -kToTheEnd);
      if (layer.options().integer("offset") != 0 && !isSet("end_mask", i))
        end = d.op("Add", {begin, end});
      if (isSet("shrink_axis_mask", i))
        picks.emplace_back(axis, begin);
      else
        cuts.add(d, x, layer.axis(0, axis), begin, end, steps[i]);
      ++axis;
    }
  }
  x = cuts.of(d, x);
  for (const auto& [picked, index] : std::views::reverse(picks)) x = pick(d, x, picked, index);
  layer.finish(unsqueeze(d, x, added));
}

/// From a pair for each axis to all the first amounts, then all the second.
Value amountsOf(Layer& layer, size_t operand) {
  Draft& d = layer.d;
  Value pairs = layer.indices(operand);
  if (layer.isTurned()) pairs = d.op("Gather", {pairs, d.ints(kToNchw)});
  return reshape(d, transpose(d, pairs, {1, 0}), d.ints({-1}));
}

void padWithValue(Layer& layer) {
  Draft& d = layer.d;
  layer.turnIfFree();
  const Value filler = layer.has(2) ? reshape(d, layer.copied(2), d.ints({})) : Value{};
  layer.finish(d.op("Pad", {layer.copied(0), amountsOf(layer, 1), filler}));
}

void mirrorPad(Layer& layer) {
  Draft& d = layer.d;
  layer.turnIfFree();
  Value x = layer.copied(0);
  if (layer.options().integer("mode") == 0)
    return layer.finish(d.op("Pad", {x, amountsOf(layer, 1)}, {{"mode", std::string("reflect")}}));
  // The mirror repeats the border, which no mode of Pad does.
  const Shape amounts = d.knownInts(amountsOf(layer, 1), "pads");
  if (std::ssize(amounts) != 2 * d.rank(x)) fail("it lacks pads for each axis");
  for (int64_t axis = 0; axis < d.rank(x); ++axis) {
    Values parts{x};
    if (const int64_t before = amounts[axis]; before > 0)
      parts.insert(parts.begin(), slice(d, x, axis, before - 1, -kToTheEnd, -1));
    if (const int64_t after = amounts[axis + d.rank(x)]; after > 0)
      parts.push_back(slice(d, x, axis, -1, -1 - after, -1));
    x = concat(d, parts, axis);
  }
  layer.finish(x);
}

void gatherSlices(Layer& layer) {
  Draft& d = layer.d;
  const int64_t axis = layer.axis(0, layer.options().integer("axis"));
  const Value table = layer.copied(0);
  int64_t batch = layer.options().integer("batch_dims");
  if (batch == 0) return layer.finish(d.op("Gather", {table, layer.stored(1)}, {{"axis", axis}}));
  batch += batch < 0 ? d.rank(layer.stored(1)) : 0;
  if (batch != axis) decline("it has axes between its batch and its indices");
  layer.finish(
      d.op("GatherND", {table, unsqueeze(d, layer.indices(1), {-1})}, {{"batch_dims", batch}}));
}

/// Only the rows that are picked are dequantised.
void lookUpEmbeddings(Layer& layer) {
  Draft& d = layer.d;
  const auto grid = layer.gridOf(1);
  const auto rowsOf = [&](Value table) { return d.op("Gather", {table, layer.stored(0)}); };
  const DType dtype = d.dtype(layer.stored(1));
  if (!grid || bitWidth(dtype) != 8 || grid->blockSize > 0 || grid->axis != 0)
    return layer.finish(rowsOf(layer.real(1)));
  const auto picked = [&](const Tensor& data) {
    return grid->isPerTensor() ? d.constant(data) : rowsOf(d.constant(data));
  };
  layer.finish(
      d.op("DequantizeLinear",
           {rowsOf(layer.stored(1)), picked(grid->scale), picked(grid->zero.castTo(dtype))},
           {{"axis", int64_t{0}}}));
}

void scatterIntoZeros(Layer& layer) {
  Draft& d = layer.d;
  const Value values = layer.real(1);
  layer.finish(d.op("ScatterND",
                    {filled(d, layer.indices(2), d.like(values, 0)), layer.indices(0), values},
                    {{"reduction", std::string("add")}}));
}

/// The start is moved back as far as the update needs to fit.
void updateSlice(Layer& layer) {
  Draft& d = layer.d;
  const Value whole = layer.copied(0);
  const Value update = layer.copied(1);
  const Value sizes = sizesOf(d, update);
  const Value room = d.op("Sub", {sizesOf(d, whole), sizes});
  const Value begins = d.op("Max", {d.op("Min", {layer.indices(2), room}), d.ints({0})});
  const Value positions =
      d.op("Slice", {positionsOf(d, whole), begins, d.op("Add", {begins, sizes})});
  layer.finish(withValuesAt(d, whole, reshape(d, positions, sizes), update));
}

OpConversion blockMove(std::string name, std::string_view kind) {
  return asLayer(std::move(name), kind, [kind](Layer& layer) {
    layer.turn();
    layer.finish(layer.d.op(kind, {layer.copied(0)},
                            {{"blocksize", layer.options().integer("block_size")}}));
  });
}

/// [batch, outer₁, block₁, outer₂, block₂, …] to [block₁, block₂, batch, outer₁, outer₂, …].
Shape blocksFirst(int64_t blockedAxes, int64_t rank) {
  Shape order;
  for (int64_t i = 0; i < blockedAxes; ++i) order.push_back(2 + 2 * i);
  order.push_back(0);
  for (int64_t i = 0; i < blockedAxes; ++i) order.push_back(1 + 2 * i);
  for (int64_t axis = 1 + 2 * blockedAxes; axis < rank + blockedAxes; ++axis) order.push_back(axis);
  return order;
}

Value padOfBlockedAxes(Layer& layer, Value x, Value amounts, int64_t count) {
  return layer.d.op("Pad", {x, amounts, {}, layer.d.ints(axesBetween(1, count + 1))});
}

void spaceToBatch(Layer& layer) {
  Draft& d = layer.d;
  const Shape blocks = d.knownInts(layer.stored(1), "blocks");
  const int64_t count = std::ssize(blocks);
  const Value x = padOfBlockedAxes(layer, layer.copied(0), amountsOf(layer, 2), count);
  Values apart{sizeOf(d, x, 0)};
  Values together{d.op("Mul", {apart[0], d.ints({elementCount(blocks)})})};
  for (int64_t i = 0; i < count; ++i) {
    together.push_back(d.op("Div", {sizeOf(d, x, i + 1), d.ints({blocks[i]})}));
    apart.insert(apart.end(), {together.back(), d.ints({blocks[i]})});
  }
  for (Values* sizes : {&apart, &together}) sizes->push_back(sizesOf(d, x, count + 1));
  const Value moved = transpose(d, reshape(d, x, listOf(d, apart)), blocksFirst(count, d.rank(x)));
  layer.finish(reshape(d, moved, listOf(d, together)));
}

void batchToSpace(Layer& layer) {
  Draft& d = layer.d;
  const Shape blocks = d.knownInts(layer.stored(1), "blocks");
  const int64_t count = std::ssize(blocks);
  const Value x = layer.copied(0);
  Values together{d.op("Div", {sizeOf(d, x, 0), d.ints({elementCount(blocks)})})};
  const Value apart = listOf(d, {d.ints(blocks), together[0], sizesOf(d, x, 1)});
  for (int64_t i = 0; i < count; ++i)
    together.push_back(d.op("Mul", {sizeOf(d, x, i + 1), d.ints({blocks[i]})}));
  together.push_back(sizesOf(d, x, count + 1));
  const Shape forth = blocksFirst(count, d.rank(x));
  Shape back(forth.size());
  for (int64_t i = 0; const int64_t axis : forth) back[axis] = i++;
  const Value whole = reshape(d, transpose(d, reshape(d, x, apart), back), listOf(d, together));
  layer.finish(padOfBlockedAxes(layer, whole, d.op("Neg", {amountsOf(layer, 2)}), count));
}

/// Measuring an image is no reason to turn it back.
void shapeOfStored(Layer& layer) {
  Draft& d = layer.d;
  layer.turnIfFree();
  if (layer.isComplex(0))
    return layer.finish(d.op("Shape", {layer.stored(0)}, {{"end", int64_t{-1}}}));
  if (!layer.isTurned()) return layer.finish(d.op("Shape", {layer.stored(0)}));
  layer.finish(
      d.op("Gather", {d.op("Shape", {d.producer(layer.stored(0)).operand(0)}), d.ints(kToNhwc)}));
}

/// Unlike ONNX's, it takes a negative index for none.
void oneHot(Layer& layer) {
  Draft& d = layer.d;
  const int64_t rank = d.rank(layer.stored(0));
  const int64_t written = layer.options().integer("axis");
  const int64_t axis = written < 0 ? rank : written;
  const Value classes =
      d.op("Range", {d.integer(0), reshape(d, layer.indices(1), d.ints({})), d.integer(1)});
  const Shape later = axesBetween(1, rank - axis + 1);
  const Value isHot =
      d.op("Equal", {unsqueeze(d, layer.indices(0), {axis}), unsqueeze(d, classes, later)});
  layer.finish(choose(d, isHot, layer.real(2), layer.real(3)));
}

/// For an op that is one expression in its operands.
OpConversion formula(std::string name, std::string_view kind, Value (*apply)(Layer&, Draft&)) {
  return asLayer(std::move(name), kind,
                 [apply](Layer& layer) { layer.finish(apply(layer, layer.d)); });
}

}  // namespace

OpConversions movementConversions() {
  return {
      asLayer("RESHAPE", "Reshape", reshapeStored),
      asLayer("SQUEEZE", "Squeeze", squeezeStored),
      asLayer("EXPAND_DIMS", "Unsqueeze", expandDims),
      asLayer("TRANSPOSE", "Transpose", transposeStored),
      asLayer("CONCATENATION", "Concat", concatenate),
      asLayer("PACK", "Concat", pack),
      asLayer("UNPACK", "Gather", unpack),
      asLayer("SPLIT", "Split", [](Layer& l) { splitInto(l, 1, l.setting(0, "axes"), {}); }),
      asLayer("SPLIT_V", "Split",
              [](Layer& l) {
                splitInto(l, 0, l.setting(2, "axes"), l.d.knownInts(l.stored(1), "sizes"));
              }),
      asLayer("SLICE", "Slice", sliceBySizes),
      asLayer("STRIDED_SLICE", "Slice", stridedSlice),
      asLayer("PAD", "Pad", padWithValue),
      asLayer("PADV2", "Pad", padWithValue),
      asLayer("MIRROR_PAD", "Pad", mirrorPad),
      asLayer("GATHER", "Gather", gatherSlices),
      asLayer("EMBEDDING_LOOKUP", "Gather", lookUpEmbeddings),
      asLayer("SCATTER_ND", "ScatterND", scatterIntoZeros),
      asLayer("DYNAMIC_UPDATE_SLICE", "ScatterElements", updateSlice),
      blockMove("DEPTH_TO_SPACE", "DepthToSpace"),
      blockMove("SPACE_TO_DEPTH", "SpaceToDepth"),
      asLayer("SPACE_TO_BATCH_ND", "Transpose", spaceToBatch),
      asLayer("BATCH_TO_SPACE_ND", "Transpose", batchToSpace),
      asLayer("SHAPE", "Shape", shapeOfStored),
      asLayer("ONE_HOT", "Where", oneHot),
      formula("GATHER_ND", "GatherND",
              [](Layer& l, Draft& d) { return d.op("GatherND", {l.copied(0), l.indices(1)}); }),
      formula("TILE", "Tile",
              [](Layer& l, Draft& d) { return d.op("Tile", {l.copied(0), l.indices(1)}); }),
      formula("BROADCAST_TO", "Expand",
              [](Layer& l, Draft& d) { return filled(d, l.indices(1), l.copied(0)); }),
      formula("FILL", "Expand",
              [](Layer& l, Draft& d) { return filled(d, l.indices(0), l.copied(1)); }),
      formula("ZEROS_LIKE", "Expand",
              [](Layer& l, Draft& d) {
                return filled(d, sizesOf(d, l.stored(0)), d.like(l.real(0), 0));
              }),
      formula("BROADCAST_ARGS", "Shape",
              [](Layer& l, Draft& d) {
                return d.op("Shape",
                            {filled(d, l.indices(1), filled(d, l.indices(0), d.integer(0)))});
              }),
      formula("REVERSE_V2", "Slice",
              [](Layer& l, Draft& d) {
                return reversed(d, l.copied(0), d.knownInts(l.stored(1), "axes"));
              }),
      formula("RANK", "Constant",
              [](Layer& l, Draft& d) { return d.integer(d.rank(l.stored(0))); }),
      formula("RANGE", "Range",
              [](Layer& l, Draft& d) { return d.op("Range", {l.real(0), l.real(1), l.real(2)}); }),
      formula(
          "WHERE", "NonZero",
          [](Layer& l, Draft& d) { return transpose(d, d.op("NonZero", {l.real(0)}), {1, 0}); }),
  };
}

}  // namespace irscope::tflite
