#include <algorithm>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/slicing.h"

namespace irscope {
namespace {

void setAllUnknown(InferContext& c, size_t operand, std::string_view what) {
  Dims dims = c.dims(0);
  for (Dim& dim : dims) dim = c.unknownFrom(operand, what);
  c.setDims(std::move(dims));
}

struct Transpose {
  static void infer(InferContext& c) {
    const size_t rank =
        c.attributes().has("perm") ? c.attributes().integers("perm").size() : c.dims(0).size();
    const Dims source = c.dims(0, rank);
    Dims dims;
    for (const int64_t axis : permutationOf(c.attributes(), rank)) dims.push_back(source[axis]);
    c.setDims(std::move(dims));
    c.moveValues();
  }
  static void evaluate(EvalContext& c) {
    c.set(transpose(c.operand(0), permutationOf(c.attributes(), c.operand(0).rank())));
  }
};

struct Concat {
  static void infer(InferContext& c) {
    size_t ranked = 0;
    while (ranked + 1 < c.operandCount() && !c.type(ranked).dims) ++ranked;
    const size_t rank = c.dims(ranked).size();
    const size_t axis = normalizeAxis(c.attributes().integer("axis"), rank);
    Dims dims = c.dims(0, rank);
    for (size_t operand = 1; operand < c.operandCount(); ++operand) {
      if (c.dtype(0) != DType::Unknown && c.dtype(operand) != DType::Unknown &&
          c.dtype(operand) != c.dtype(0))
        fail("its operands are ", nameOf(c.dtype(0)), " and ", nameOf(c.dtype(operand)));
      const Dims next = c.dims(operand, rank);
      for (size_t i = 0; i < rank; ++i)
        dims[i] = i == axis ? dims[i] + next[i] : c.unify(dims[i], next[i], "its operands' sizes");
    }
    if (dims[axis].hasUnknown() && c.operandCount() > 2) dims[axis] = c.unknownLike(dims[axis]);
    c.setDims(std::move(dims));
    c.moveValues(c.operandCount());
  }
  static void evaluate(EvalContext& c) {
    std::vector<Tensor> parts(c.operandCount());
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = c.operand(i);
    c.set(joinAlong(parts, c.attributes().integer("axis")));
  }
};

struct Split {
  static Dims sizes(InferContext& c, Dim extent) {
    const auto count = static_cast<int64_t>(c.resultCount());
    if (!c.has(1)) {
      Dims even(count, ceilDiv(extent, count));
      // Before opset 18 there was no such attribute, and no shorter last part.
      if (!c.attributes().has("num_outputs")) {
        c.require(multipleOf(extent, count), "an axis that splits evenly");
        if (!extent.isStatic()) return Dims(count, floorDiv(extent, count));
      }
      even.back() = extent - even.front() * (count - 1);
      if (c.attributes().has("num_outputs"))
        c.require(atLeast(even.back(), 1), "something left for its last part");
      return even;
    }
    Dims given = c.values(1).value_or(Dims(count, Dim::unknown()));
    if (std::ssize(given) != count) fail("it has ", count, " results but ", given.size(), " sizes");
    for (Dim& size : given) size = c.sizeFrom(1, size, "its sizes");
    c.unify(std::accumulate(given.begin(), given.end(), Dim(0)), extent,
            "the sum of its sizes and the axis");
    return given;
  }
  static void infer(InferContext& c) {
    Dims dims = c.dims(0);
    const size_t axis = normalizeAxis(c.attributes().integer("axis"), dims.size());
    const Dims parts = sizes(c, dims[axis]);
    for (size_t i = 0; i < parts.size(); ++i) {
      dims[axis] = parts[i];
      c.setDims(dims, i);
    }
    c.moveValues();
  }
  static void evaluate(EvalContext& c) {
    const Tensor& source = c.operand(0);
    const size_t axis = normalizeAxis(c.attributes().integer("axis"), source.rank());
    const Shape strides = stridesOf(source.shape());
    int64_t start = 0;
    for (size_t i = 0; i < c.resultCount(); ++i) {
      c.set(stridedCopy(source, c.shape(i), strides, start * strides[axis]), i);
      start += c.shape(i)[axis];
    }
  }
};

struct Slice {
  static constexpr const char* kWhat = "its bounds";

  static void infer(InferContext& c) {
    Dims dims = c.dims(0);
    const auto starts = c.values(1);
    const auto ends = c.values(2);
    for (size_t other = 2; other < 5; ++other)
      if (c.has(other) && c.type(1).dims && !(starts && c.values(other)))
        c.expect(other, c.dims(1));
    if (!starts || !ends) return setAllUnknown(c, starts ? 2 : 1, kWhat);
    const auto axes = c.has(3) ? c.ints(3) : firstAxes(starts->size());
    if (!axes) return setAllUnknown(c, 3, kWhat);
    const Dims steps =
        c.has(4) ? c.values(4).value_or(Dims(axes->size(), Dim::unknown())) : Dims(axes->size(), 1);
    if (starts->size() != axes->size() || ends->size() != axes->size() ||
        steps.size() != axes->size())
      fail("its starts, ends, axes and steps differ in number");
    axisMask(*axes, dims.size());

    for (size_t i = 0; i < axes->size(); ++i) {
      Dim& extent = dims[normalizeAxis((*axes)[i], dims.size())];
      if (!steps[i].isStatic()) {
        extent = c.unknownFrom(4, kWhat);
      } else if (const auto range =
                     resolveSlice(extent, (*starts)[i], (*ends)[i], steps[i].value())) {
        extent = range->count;
      } else {
        const bool startIsKnown =
            (*starts)[i].isStatic() || (isBareUnknown((*ends)[i]) && !isBareUnknown((*starts)[i]));
        extent = c.unknownFrom(startIsKnown ? 2 : 1, kWhat);
      }
    }
    c.setDims(std::move(dims));
    c.moveValues();
  }
  static void evaluate(EvalContext& c) {
    const Tensor& source = c.operand(0);
    const Shape shape = c.shape();
    const auto starts = c.operand(1).toInts();
    const auto ends = c.operand(2).toInts();
    const auto axes = c.has(3) ? c.operand(3).toInts() : firstAxes(starts.size());
    const auto steps = c.has(4) ? c.operand(4).toInts() : std::vector<int64_t>(axes.size(), 1);
    Shape strides = stridesOf(source.shape());
    int64_t offset = 0;
    for (size_t i = 0; i < axes.size(); ++i) {
      const size_t axis = normalizeAxis(axes[i], source.rank());
      offset += resolveSlice(source.shape()[axis], starts[i], ends[i], steps[i])->start.value() *
                strides[axis];
      strides[axis] *= shape[axis] > 1 ? steps[i] : 0;
    }
    c.set(stridedCopy(source, shape, strides, offset));
  }
};

struct Expand {
  static void infer(InferContext& c) {
    if (const auto shape = c.shapeFrom(1, "the sizes of its target shape")) {
      c.setDims(c.broadcast(c.dims(0), *shape));
      c.moveValues();
    }
  }
  static void evaluate(EvalContext& c) { c.set(c.broadcast(0)); }
};

struct Tile {
  static void infer(InferContext& c) {
    const auto repeats = c.shapeFrom(1, "its repeats");
    if (!repeats) return setAllUnknown(c, 1, "its repeats");
    Dims dims = c.dims(0, repeats->size());
    for (size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * (*repeats)[i];
    c.setDims(std::move(dims));
    c.moveValues();
  }
  static void evaluate(EvalContext& c) {
    const Tensor& source = c.operand(0);
    const Shape shape = c.shape();
    const auto repeats = c.operand(1).toInts();
    Shape spread;
    Shape repeated;
    for (size_t axis = 0; axis < repeats.size(); ++axis) {
      spread.insert(spread.end(), {1, source.shape()[axis]});
      repeated.insert(repeated.end(), {repeats[axis], source.shape()[axis]});
    }
    c.set(broadcastTo(source.reshaped(spread), repeated).reshaped(shape));
  }
};

struct Pad {
  static void infer(InferContext& c) {
    const auto pads = c.values(1);
    if (!pads) return setAllUnknown(c, 1, "its pads");
    Dims dims = c.has(3) ? c.dims(0) : c.dims(0, pads->size() / 2);
    const auto axes = c.has(3) ? c.ints(3) : firstAxes(dims.size());
    if (!axes) return setAllUnknown(c, 3, "its axes");
    if (pads->size() != 2 * axes->size()) fail("it needs ", 2 * axes->size(), " pads");
    if (c.has(2) && c.type(2).byteSize() != 0) c.value(2);
    axisMask(*axes, dims.size());
    for (size_t i = 0; i < axes->size(); ++i) {
      Dim& extent = dims[normalizeAxis((*axes)[i], dims.size())];
      const Dim before = (*pads)[i];
      const Dim after = (*pads)[i + axes->size()];
      if (const std::string mode = c.attributes().text("mode", "constant"); mode != "constant")
        c.require(
            anyOf({atLeast(extent, mode == "reflect" ? 2 : 1), atMost(maxOf(before, after), 0)}),
            "elements to pad with");
      extent = c.sizeFrom(1, extent + before + after, "its pads");
    }
    c.setDims(std::move(dims));
  }

  /// The element that stands at `position`, which may lie outside; -1 for the constant.
  static int64_t sourceOf(int64_t position, int64_t extent, const std::string& mode) {
    if (position >= 0 && position < extent) return position;
    if (mode == "constant") return -1;
    if (extent == 0) fail("an empty axis can only be padded with a constant");
    if (mode == "edge") return std::clamp<int64_t>(position, 0, extent - 1);
    if (mode == "wrap") return (position % extent + extent) % extent;
    if (mode != "reflect") fail("its mode '", mode, "' is unknown");
    const int64_t period = std::max<int64_t>(2 * extent - 2, 1);
    const int64_t phase = std::abs(position) % period;
    return phase < extent ? phase : period - phase;
  }
  static void evaluate(EvalContext& c) {
    Tensor result = c.operand(0);
    const Shape shape = c.shape();
    const auto pads = c.operand(1).toInts();
    const auto axes = c.has(3) ? c.operand(3).toInts() : firstAxes(result.rank());
    const std::string mode = c.attributes().text("mode", "constant");
    if (mode != "constant" && std::ranges::any_of(pads, [](int64_t pad) { return pad < 0; }))
      throw Unsupported("a Pad that also crops");
    for (size_t i = 0; i < axes.size(); ++i) {
      if (pads[i] == 0 && pads[i + axes.size()] == 0) continue;
      const size_t axis = normalizeAxis(axes[i], result.rank());
      std::vector<int64_t> sources(shape[axis]);
      for (int64_t k = 0; k < std::ssize(sources); ++k)
        sources[k] = sourceOf(k - pads[i], result.shape()[axis], mode);
      result = take(result, axis, sources,
                    c.has(2) && c.operand(2).size() > 0 ? c.operand(2) : Tensor());
    }
    c.set(std::move(result));
  }
};

int64_t blockSizeOf(const Attributes& attributes) {
  const int64_t size = attributes.integer("blocksize");
  if (size < 1) fail("its blocksize is ", size);
  return size;
}

struct DepthToSpace {
  static void infer(InferContext& c) {
    const Dim block = blockSizeOf(c.attributes());
    const Dims x = c.dims(0, 4);
    c.require(multipleOf(x[1], block * block), "channels that fill whole blocks");
    c.setDims({x[0], floorDiv(x[1], block * block), x[2] * block, x[3] * block});
  }
  static void evaluate(EvalContext& c) {
    const int64_t b = blockSizeOf(c.attributes());
    const Tensor& x = c.operand(0);
    const Shape& s = x.shape();
    const Tensor moved =
        c.attributes().text("mode", "DCR") == "DCR"
            ? transpose(x.reshaped({s[0], b, b, s[1] / (b * b), s[2], s[3]}), {0, 3, 4, 1, 5, 2})
            : transpose(x.reshaped({s[0], s[1] / (b * b), b, b, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
    c.set(moved.reshaped(c.shape()));
  }
};

struct SpaceToDepth {
  static void infer(InferContext& c) {
    const Dim block = blockSizeOf(c.attributes());
    const Dims x = c.dims(0, 4);
    c.require(allOf({multipleOf(x[2], block), multipleOf(x[3], block)}), "whole blocks");
    c.setDims({x[0], x[1] * block * block, floorDiv(x[2], block), floorDiv(x[3], block)});
  }
  static void evaluate(EvalContext& c) {
    const int64_t b = blockSizeOf(c.attributes());
    const Shape& s = c.operand(0).shape();
    const Tensor blocks = c.operand(0).reshaped({s[0], s[1], s[2] / b, b, s[3] / b, b});
    c.set(transpose(blocks, {0, 3, 5, 1, 2, 4}).reshaped(c.shape()));
  }
};

OpList movementOps() {
  return allWith(
      {
          define<Transpose>("Transpose", 1).with(Trait::PicksElements, Trait::KeepsScale),
          define<Concat>("Concat", 1),
          define<Split>("Split", 1).with(Trait::SizedByOperands, Trait::KeepsScale),
          define<Slice>("Slice", 3)
              .with(Trait::SizedByOperands, Trait::PicksElements, Trait::KeepsScale),
          define<Expand>("Expand", 2).with(Trait::SizedByOperands, Trait::PicksElements),
          define<Tile>("Tile", 2).with(Trait::SizedByOperands, Trait::PicksElements),
          define<Pad>("Pad", 2).with(Trait::SizedByOperands, Trait::KeepsScale),
          define<DepthToSpace>("DepthToSpace", 1).with(Trait::HasNhwcForm),
          define<SpaceToDepth>("SpaceToDepth", 1).with(Trait::HasNhwcForm),
      },
      Arithmetic::Exact, Family::Movement);
}

const OpRegistration kMovementOps{movementOps};

}  // namespace
}  // namespace irscope
