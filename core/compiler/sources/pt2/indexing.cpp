#include <algorithm>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"
#include "core/compiler/sources/pt2/mutation.h"

// Ops that read or write the elements that indices name.

namespace irscope::pt2 {
namespace {

using namespace phrases;

Value sliceOf(Call& c, Value x) {
  Draft& d = c.d;
  const Value begin = c.has("start") ? c.value("start") : d.integer(0);
  const Value end = c.has("end") ? c.value("end") : d.integer(kToTheEnd);
  const auto is = [&](Value bound, int64_t number) {
    return d.data(bound) && d.data(bound)->toInts() == Shape{number};
  };
  if (is(begin, 0) && is(end, kToTheEnd) && c.integer("step", 1) == 1) return x;
  return slice(d, x, c.axis("dim"), begin, end, c.integer("step", 1));
}

Value selectionOf(Call& c, Value x) { return pick(c.d, x, c.axis("dim"), c.value("index")); }

Value narrowed(Call& c) {
  Draft& d = c.d;
  const int64_t axis = c.axis("dim");
  Value begin = listOf(d, {c.value("start")});
  if (d.data(begin) && d.data(begin)->toInts().at(0) < 0)
    begin = d.op("Add", {begin, sizeOf(d, c.self(), axis)});
  return slice(d, c.self(), axis, begin, d.op("Add", {begin, listOf(d, {c.value("length")})}));
}

/// NumPy's advanced indexing. A mask stands for the indices of its true elements.
Value indexed(Draft& d, Value x, const Values& written) {
  Shape axes;
  Values indices;
  int64_t axis = 0;
  for (const Value index : written) {
    const bool isMask = index && (d.dtype(index) == DType::Bool || d.dtype(index) == DType::U8);
    for (int64_t i = 0; i < (isMask ? d.rank(index) : 1); ++i, ++axis) {
      if (!index) continue;
      axes.push_back(axis);
      indices.push_back(isMask ? pick(d, d.shared("NonZero", {index}), 0, d.integer(i))
                               : cast(d, index, DType::I64));
    }
  }
  if (axes.empty() || axes.back() >= d.rank(x)) fail("its indices do not suit its operand");
  if (axes.size() == 1) return d.op("Gather", {x, indices[0]}, {{"axis", axes[0]}});

  Value all = indices[0];
  for (const Value index : std::span(indices).subspan(1)) all = d.op("Add", {all, index});
  for (Value& index : indices)
    if (d.dims(index) != d.dims(all) || d.type(all).hasUnknown())
      index = filled(d, sizesOf(d, all), index);
  Shape order = axes;
  for (const int64_t other : firstAxes(d.rank(x)))
    if (std::ranges::count(axes, other) == 0) order.push_back(other);
  const Value found = d.op("GatherND", {transpose(d, x, order), stack(d, indices, -1)});
  // Neighbouring axes give way to the indices' own; others put those first.
  if (axes.back() - axes.front() + 1 != std::ssize(axes)) return found;
  Shape back = firstAxes(d.rank(found));
  std::rotate(back.begin(), back.begin() + d.rank(all), back.begin() + d.rank(all) + axes.front());
  return transpose(d, found, back);
}

Value putAtIndices(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  const Values indices = c.values("indices");
  const Value values = c.promoted("values");
  const bool isMask = indices.size() == 1 && indices[0] && d.dtype(indices[0]) == DType::Bool;
  if (isMask && d.rank(values) == 0 && !c.flag("accumulate")) {
    const Shape later = axesBetween(d.rank(indices[0]), d.rank(x));
    return choose(d, unsqueeze(d, indices[0], later), values, x);
  }
  return withValuesAt(d, x, indexed(d, positionsOf(d, x), indices), values, c.flag("accumulate"));
}

Value gatheredAlong(Call& c, Value x) {
  return c.d.op("Gather", {x, listOf(c.d, {c.value("index")})}, {{"axis", c.axis("dim")}});
}

OpConversion writing(std::string name, Value (*view)(Call&, Value), std::string_view source,
                     bool adds = false) {
  return asCall(std::move(name), "ScatterElements", [=](Call& c) {
    if (c.real("alpha", 1) != 1) decline("it scales what it adds");
    return withValuesAt(c.d, c.self(), view(c, positionsOf(c.d, c.self())), c.value(source), adds);
  });
}

OpConversion scattering(std::string name, bool adds) {
  return asCall(std::move(name), "ScatterElements", [adds](Call& c) {
    Draft& d = c.d;
    if (c.has("reduce")) decline("it reduces");
    const Value index = c.value("index");
    Value values =
        c.has("src") ? c.value("src") : filled(d, sizesOf(d, index), c.promoted("value"));
    if (d.dims(values) != d.dims(index))
      values = d.op("Slice", {values, d.ints(Shape(d.rank(index))), sizesOf(d, index)});
    return d.op("ScatterElements", {c.self(), index, values},
                {{"axis", c.axis("dim")}, {"reduction", std::string(adds ? "add" : "none")}});
  });
}

Value maskedElements(Call& c) {
  Draft& d = c.d;
  const Value mask = filled(d, sizesOf(d, c.self()), c.value("mask"));
  return indexed(d, filled(d, sizesOf(d, mask), c.self()), {mask});
}

Value repeatedEach(Call& c) {
  Draft& d = c.d;
  if (c.overload() != "self_int") decline("its counts are a tensor");
  const Value x = c.has("dim") ? c.self() : reshape(d, c.self(), d.ints({-1}));
  const int64_t axis = c.has("dim") ? c.axis("dim") : 0;
  const Value count = listOf(d, {c.value("repeats")});
  const Value spread = filled(d, listOf(d, {count, d.ints(Shape(d.rank(x) - axis - 1, 1))}),
                              unsqueeze(d, x, {axis + 1}));
  return reshape(d, spread,
                 listOf(d, {sizesOf(d, x, 0, axis), d.op("Mul", {sizeOf(d, x, axis), count}),
                            sizesOf(d, x, axis + 1)}));
}

/// Windows along an axis, whose elements make a new last axis.
Value windowsOf(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  const int64_t axis = c.axis("dimension");
  const Value length = squeeze(d, sizeOf(d, x, axis), {0});
  const Value end = d.op("Add", {d.op("Sub", {length, c.value("size")}), d.integer(1)});
  const Value starts = d.op("Range", {d.integer(0), end, c.value("step")});
  const Value within = d.op("Range", {d.integer(0), c.value("size"), d.integer(1)});
  const Value windows =
      d.op("Gather", {x, d.op("Add", {unsqueeze(d, starts, {1}), within})}, {{"axis", axis}});
  Shape order = firstAxes(d.rank(windows));
  std::rotate(order.begin() + axis + 1, order.begin() + axis + 2, order.end());
  return transpose(d, windows, order);
}

}  // namespace

OpConversions indexingConversions() {
  OpConversions all{
      asCall("narrow", "Slice", narrowed),
      asCall("index_select", "Gather", [](Call& c) { return gatheredAlong(c, c.self()); }),
      asCall("embedding", "Gather",
             [](Call& c) { return c.d.op("Gather", {c.value("weight"), c.value("indices")}); }),
      asCall("gather", "GatherElements",
             [](Call& c) {
               return c.d.op("GatherElements", {c.self(), c.value("index")},
                             {{"axis", c.axis("dim")}});
             }),
      asCall("nonzero", "NonZero",
             [](Call& c) { return transpose(c.d, c.d.op("NonZero", {c.self()}), {1, 0}); }),
      asCall("masked_select", "NonZero", maskedElements),
      asCall("repeat_interleave", "Expand", repeatedEach),
      asCall("unfold", "Gather", windowsOf),
      scattering("scatter", false),
      scattering("scatter_add", true),
      writing("slice_scatter", sliceOf, "src"),
      writing("select_scatter", selectionOf, "src"),
      writing("index_copy", gatheredAlong, "source"),
      writing("index_fill", gatheredAlong, "value"),
      writing("index_add", gatheredAlong, "source", true),
      {std::string(kPositionsOp), "Range",
       [](Draft& d) { d.set(positionsOf(d, d.root().operand(0))); }},
      {std::string(kWriteBackOp), "ScatterElements",
       [](Draft& d) {
         const Node& op = d.root();
         d.set(withValuesAt(d, op.operand(0), op.operand(1), op.operand(2)));
       }},
  };
  addAs(all, {"slice", "slice_copy"},
        asCall("", "Slice", [](Call& c) { return sliceOf(c, c.anySelf()); }));
  addAs(all, {"select", "select_copy"},
        asCall("", "Gather", [](Call& c) { return selectionOf(c, c.anySelf()); }));
  addAs(all, {"index", "_unsafe_index"},
        asCall("", "Gather", [](Call& c) { return indexed(c.d, c.self(), c.values("indices")); }));
  addAs(all, {"index_put", "_unsafe_index_put"}, asCall("", "ScatterElements", putAtIndices));
  return all;
}

}  // namespace irscope::pt2
