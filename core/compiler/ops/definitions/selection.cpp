#include <algorithm>
#include <array>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"

// Ops that pick elements by their values. Most give a size that only a run can tell.

namespace irscope {
namespace {

struct NonZero {
  static void infer(InferContext& c) {
    c.setDtype(DType::I64);
    const Dim rank =
        c.type(0).dims ? Dim(std::max<int64_t>(std::ssize(c.dims(0)), 1)) : c.dims(0, 1).front();
    c.setDims({rank, c.unknown(Cause::Data, "it returns one index for each non-zero element")});
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.operand(0).rank() == 0 ? Shape{1} : c.operand(0).shape();
    std::vector<int64_t> found;
    Shape position(shape.size());
    for (const double value : c.operand(0).toDoubles()) {
      if (value != 0) found.insert(found.end(), position.begin(), position.end());
      advance(position, shape);
    }
    const int64_t rank = std::ssize(shape);
    c.set(transpose(Tensor::fromInts(DType::I64, {std::ssize(found) / rank, rank}, found), {1, 0}));
  }
};

/// In float, as in ONNX Runtime, so that an overlap at the threshold is judged alike.
struct Box {
  std::array<float, 2> low{};
  std::array<float, 2> high{};

  Box(const float* corners, bool isCentred) {
    for (size_t i = 0; i < 2; ++i) {
      low[i] = isCentred ? corners[i] - corners[i + 2] / 2 : std::min(corners[i], corners[i + 2]);
      high[i] = isCentred ? corners[i] + corners[i + 2] / 2 : std::max(corners[i], corners[i + 2]);
    }
  }
  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  bool overlaps(const Box& other, float threshold) const {
    float shared = 1;
    for (size_t i = 0; i < 2; ++i)
      shared *= std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
    return shared > 0 && shared / (area() + other.area() - shared) > threshold;
  }
};

struct NonMaxSuppression {
  enum Operand : uint8_t { Boxes, Scores, Limit, Overlap, Threshold };

  static void infer(InferContext& c) {
    c.setType(Type::tensor(
        DType::I64, {c.unknown(Cause::Data, "it returns one row for each box that survives"), 3}));
    if (!c.type(Scores).dims) return;
    const Dims scores = c.dims(Scores, 3);
    c.expect(Boxes, {scores[0], scores[2], 4});
  }

  static void evaluate(EvalContext& c) {
    const auto setting = [&](size_t operand) {
      return c.optional(operand).size() > 0 ? c.operand(operand).at(0) : 0;
    };
    const Shape& shape = c.operand(Scores).shape();
    const Tensor corners = c.operand(Boxes).castTo(DType::F32);
    const std::vector<double> scores = c.operand(Scores).toDoubles();
    const bool isCentred = c.attributes().integer("center_point_box") != 0;
    const auto overlap = static_cast<float>(setting(Overlap));
    const double limit = setting(Limit);
    const double threshold = setting(Threshold);
    const bool hasThreshold = c.optional(Threshold).size() > 0;
    const std::vector<int64_t> keys = orderKeys(c.operand(Scores));

    std::vector<int64_t> selected;
    for (int64_t list = 0; shape[2] > 0 && list < shape[0] * shape[1]; ++list) {
      const int64_t first = list * shape[2];
      std::vector<int64_t> candidates;
      for (int64_t i = 0; i < shape[2]; ++i)
        if (!hasThreshold || scores[first + i] > threshold) candidates.push_back(i);
      std::ranges::stable_sort(candidates, std::greater<>(),
                               [&](int64_t i) { return keys[first + i]; });
      const int64_t member = list / shape[1];
      std::vector<Box> kept;
      for (const int64_t i : candidates) {
        if (static_cast<double>(kept.size()) >= limit) break;
        const Box box(&corners.as<float>()[(member * shape[2] + i) * 4], isCentred);
        if (std::ranges::any_of(kept,
                                [&](const Box& better) { return box.overlaps(better, overlap); }))
          continue;
        kept.push_back(box);
        selected.insert(selected.end(), {member, list % shape[1], i});
      }
    }
    c.set(Tensor::fromInts(DType::I64, {std::ssize(selected) / 3, 3}, selected));
  }
};

/// The operand and its `axis`; without one, the operand flattened.
std::pair<Tensor, size_t> alongAxis(const EvalContext& c) {
  const Tensor& source = c.operand(0);
  if (!c.attributes().has("axis")) return {source.reshaped({source.size()}), 0};
  return {source, normalizeAxis(c.attributes().integer("axis"), source.rank())};
}

struct Compress {
  static void infer(InferContext& c) {
    const Dim count = c.unknown(Cause::Data, "it keeps one slice for each true condition");
    if (!c.attributes().has("axis")) return c.setDims({count});
    Dims dims = c.dims(0);
    dims[normalizeAxis(c.attributes().integer("axis"), dims.size())] = count;
    c.setDims(std::move(dims));
  }
  static void evaluate(EvalContext& c) {
    const auto [source, axis] = alongAxis(c);
    const std::vector<int64_t> condition = c.operand(1).toInts();
    std::vector<int64_t> kept;
    for (int64_t i = 0; i < std::min(std::ssize(condition), source.shape()[axis]); ++i)
      if (condition[i] != 0) kept.push_back(i);
    c.set(take(source, axis, kept));
  }
};

struct Unique {
  static void infer(InferContext& c) {
    const Dim count = c.unknown(Cause::Data, "it returns each distinct value once");
    c.setType(Type::tensor(DType::I64, {count}), 1);
    c.setDtype(DType::I64, 2);
    c.setType(Type::tensor(DType::I64, {count}), 3);
    Dims dims = c.attributes().has("axis") ? c.dims(0) : Dims{product(c.dims(0))};
    Dim& extent = dims[normalizeAxis(c.attributes().integer("axis"), dims.size())];
    c.setDims({std::exchange(extent, count)}, 2);
    c.setDims(std::move(dims));
  }

  /// Results: the slices, where each first occurs, which one each slice is, and their counts.
  static void evaluate(EvalContext& c) {
    const auto [source, axis] = alongAxis(c);
    const Lines lines(source.shape(), axis);
    const std::vector<int64_t> keys = orderKeys(source);
    const auto precedes = [&](int64_t a, int64_t b) {
      for (int64_t line = 0; line < lines.count; ++line)
        if (keys[lines.at(line, a)] != keys[lines.at(line, b)])
          return keys[lines.at(line, a)] < keys[lines.at(line, b)];
      return false;
    };
    std::vector<int64_t> order(lines.length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, precedes);
    std::vector<int64_t> firsts;
    std::vector<int64_t> inverse(lines.length);
    for (const int64_t slice : order) {
      if (firsts.empty() || precedes(firsts.back(), slice)) firsts.push_back(slice);
      inverse[slice] = firsts.back();
    }
    if (c.attributes().integer("sorted", 1) == 0) std::ranges::sort(firsts);
    std::vector<int64_t> placeOf(lines.length);
    for (int64_t i = 0; i < std::ssize(firsts); ++i) placeOf[firsts[i]] = i;
    std::vector<int64_t> counts(firsts.size());
    for (int64_t& entry : inverse) {
      entry = placeOf[entry];
      ++counts[entry];
    }
    c.set(take(source, axis, firsts));
    c.set(Tensor::ofInts(firsts), 1);
    c.set(Tensor::ofInts(inverse), 2);
    c.set(Tensor::ofInts(counts), 3);
  }
};

struct TopK {
  static void infer(InferContext& c) {
    c.setDtype(DType::I64, 1);
    Dims dims = c.dims(0);
    Dim& extent = dims[normalizeAxis(c.attributes().integer("axis", -1), dims.size())];
    const Dim count = c.sizeFrom(1, c.value(1), "the elements of its K");
    if (count.isStatic() && extent.isStatic() && count.value() > extent.value())
      fail("it cannot take ", count.value(), " of ", counted(extent.value(), "element"));
    c.require(atLeast(extent, count), "at least K elements");
    extent = count;
    if (c.isExacting())
      c.require(anyOf({atLeast(product(dims), 1), sameSize(count, 0)}), "a row to choose from");
    c.setDims(dims);
    c.setDims(dims, 1);
  }

  static void evaluate(EvalContext& c) {
    const Tensor& source = c.operand(0);
    const size_t axis = normalizeAxis(c.attributes().integer("axis", -1), source.rank());
    const Lines from(source.shape(), axis);
    const Lines to(c.shape(), axis);
    const std::vector<int64_t> keys = orderKeys(source);
    const bool takesLargest = c.attributes().integer("largest", 1) != 0;
    std::vector<int64_t> indices(elementCount(c.shape()));
    std::vector<int64_t> places(indices.size());
    // Of equal elements, the earlier one comes first.
    std::vector<std::pair<int64_t, int64_t>> ranked(to.count > 0 ? from.length : 0);
    for (int64_t line = 0; line < to.count; ++line) {
      for (int64_t i = 0; i < from.length; ++i)
        ranked[i] = {takesLargest ? ~keys[from.at(line, i)] : keys[from.at(line, i)], i};
      std::partial_sort(ranked.begin(), ranked.begin() + to.length, ranked.end());
      for (int64_t i = 0; i < to.length; ++i) {
        indices[to.at(line, i)] = ranked[i].second;
        places[to.at(line, i)] = from.at(line, ranked[i].second);
      }
    }
    c.set(take(source.reshaped({source.size()}), 0, places).reshaped(c.shape()));
    c.set(indices, 1);
  }
};

OpList selectionOps() {
  return allWith(
      {
          define<NonZero>("NonZero", 1)
              .with(Family::Reduction, Trait::SizedByData, Trait::MayFindNothing),
          define<NonMaxSuppression>("NonMaxSuppression", 2)
              .with(Family::Reduction, Trait::SizedByData, Trait::MayFindNothing),
          define<Compress>("Compress", 2)
              .with(Family::Movement, Trait::SizedByData, Trait::MayFindNothing),
          define<Unique>("Unique", 1).with(Family::Reduction, Trait::SizedByData),
          define<TopK>("TopK", 2).with(Family::Reduction, Trait::SizedByOperands),
      },
      Arithmetic::Exact);
}

const OpRegistration kSelectionOps{selectionOps};

}  // namespace
}  // namespace irscope
