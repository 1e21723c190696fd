#include "tests/core/compiler/passes/random_graph.h"

#include <algorithm>
#include <functional>

#include "core/compiler/ir/tensor.h"
#include "core/support/text.h"

namespace irscope::test {
namespace {

struct Image {
  std::string name;
  Shape shape;
};

class Generator {
 public:
  explicit Generator(std::mt19937& random) : random_(random) {}

  std::string run(int opCount, const std::string& batch) {
    using Maker = Image (Generator::*)(const Image&);
    const std::vector<Maker> makers{
        &Generator::conv,   &Generator::conv,     &Generator::batchNorm, &Generator::activation,
        &Generator::scale,  &Generator::binary,   &Generator::transpose, &Generator::reshape,
        &Generator::slice,  &Generator::concat,   &Generator::pad,       &Generator::pool,
        &Generator::reduce, &Generator::upsample, &Generator::nothing};
    while (std::ssize(images_) <= opCount) {
      const Image source = below(4) > 0 ? images_.back() : images_[below(std::ssize(images_))];
      images_.push_back((this->*makers[below(std::ssize(makers))])(source));
    }
    return cat("(float[", batch, ",3,7,6] x) => (y, z) <", join(constants_, ", "), "> {\n", body_,
               "y = Identity(", images_.back().name, ") z = Tanh(", images_[opCount / 2].name,
               ") }");
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  std::string oneOf(const std::vector<std::string>& words) {
    return words[below(std::ssize(words))];
  }

  std::string constant(const std::string& type, const Shape& shape, const std::string& values) {
    constants_.push_back(cat(type, toString(shape), " k", constants_.size(), " = {", values, '}'));
    return cat('k', constants_.size() - 1);
  }
  std::string ints(const Shape& values) {
    return constant("int64", {std::ssize(values)}, join(values, ","));
  }
  std::string floats(const Shape& shape, double least = -1) {
    std::vector<std::string> values(elementCount(shape));
    for (std::string& value : values)
      value = fixed(least + static_cast<double>(below(200) + 1) / 101, 3);
    return constant("float", shape, join(values, ","));
  }

  Image op(const std::string& call, const std::vector<std::string>& operands, Shape shape) {
    const std::string name = cat('v', count_++);
    body_ += cat(name, " = ", call, '(', join(operands, ", "), ")\n");
    return {name, std::move(shape)};
  }

  Image conv(const Image& x) {
    const int64_t filters = below(3) + 1;
    const Shape& s = x.shape;
    if (below(4) == 0)
      return op(cat("ConvTranspose<group=", s[1], '>'), {x.name, floats({s[1], 1, 2, 1})},
                {s[0], s[1], s[2] + 1, s[3]});
    const int64_t pad = below(2);
    return op(cat("Conv<pads=[1,", pad, ",1,0]>"),
              {x.name, floats({filters, s[1], 3, 1}), floats({filters})},
              {s[0], filters, s[2], s[3] + pad});
  }

  Image batchNorm(const Image& x) {
    const Shape c{x.shape[1]};
    return op("BatchNormalization", {x.name, floats(c), floats(c), floats(c), floats(c, 0.5)},
              x.shape);
  }

  Image activation(const Image& x) {
    return op(
        oneOf({"LeakyRelu", "Sigmoid", "Neg", "HardSwish", "Gelu", "Softmax<axis=1>", "Softmax"}),
        {x.name}, x.shape);
  }

  Image scale(const Image& x) {
    const std::vector<Shape> shapes{{1}, {x.shape[3]}, {x.shape[1], 1, 1}, {1, x.shape[1], 1, 1}};
    return op(oneOf({"Add", "Mul", "Sub"}), {x.name, floats(shapes[below(4)])}, x.shape);
  }

  const Image& twinOf(const Image& x) const {
    return *std::ranges::find(images_, x.shape, &Image::shape);
  }
  Image binary(const Image& x) {
    return op(oneOf({"Add", "Max", "Sum"}), {x.name, twinOf(x).name}, x.shape);
  }

  Image transpose(const Image& x) {
    Shape order{0, 1, 2, 3};
    std::swap(order[1 + below(3)], order[1 + below(3)]);
    std::swap(order[1 + below(3)], order[1 + below(3)]);
    Shape shape;
    for (const int64_t axis : order) shape.push_back(x.shape[axis]);
    return op(cat("Transpose<perm=", toString(order), '>'), {x.name}, shape);
  }

  Image reshape(const Image& x) {
    const Image flat = op("Flatten", {x.name}, {});
    if (below(2) == 0) return op("Reshape", {flat.name, op("Shape", {x.name}, {}).name}, x.shape);
    const Shape& s = x.shape;
    return op("Reshape", {flat.name, ints({-1, s[3], s[1], s[2]})}, {s[0], s[3], s[1], s[2]});
  }

  Image slice(const Image& x) {
    const int64_t axis = 1 + below(3);
    const int64_t start = below(x.shape[axis]) / 2;
    const int64_t step = 1 + below(2);
    Shape shape = x.shape;
    shape[axis] = (shape[axis] - start + step - 1) / step;
    return op("Slice",
              {x.name, ints({start}), ints({99}), ints({axis - 4 * below(2)}), ints({step})},
              shape);
  }

  Image concat(const Image& x) {
    const int64_t axis = 1 + below(3);
    Shape shape = x.shape;
    shape[axis] *= 2;
    return op(cat("Concat<axis=", axis, '>'), {x.name, twinOf(x).name}, shape);
  }

  Image pad(const Image& x) {
    const int64_t top = below(2);
    const Shape& s = x.shape;
    const Image padded =
        op(cat("Pad<mode=\"", oneOf({"constant", "constant", "edge"}), "\">"),
           {x.name, ints({0, 0, top, 1, 0, 0, 1, 0})}, {s[0], s[1], s[2] + top + 1, s[3] + 1});
    return below(2) == 0 ? conv(padded) : pool(padded);
  }

  Image pool(const Image& x) {
    const int64_t pad = x.shape[2] < 2 || x.shape[3] < 2 ? 1 : below(2);
    const Shape& s = x.shape;
    return op(cat(oneOf({"MaxPool", "AveragePool"}), "<kernel_shape=[2,2], pads=[0,0,", pad, ',',
                  pad, "]>"),
              {x.name}, {s[0], s[1], s[2] - 1 + pad, s[3] - 1 + pad});
  }

  Image reduce(const Image& x) {
    const Image mean = op("ReduceMax", {x.name, ints({1 + below(3)})}, {});
    return op("Add", {x.name, mean.name}, x.shape);
  }

  Image upsample(const Image& x) {
    const Shape& s = x.shape;
    return op("Resize", {x.name, "\"\"", constant("float", {4}, "1,1,2,1")},
              {s[0], s[1], 2 * s[2], s[3]});
  }

  Image nothing(const Image& x) {
    if (below(2) == 0) return op(oneOf({"Identity", "Dropout"}), {x.name}, x.shape);
    return op("Cast<to=1>", {op("Cast<to=11>", {x.name}, {}).name}, x.shape);
  }

  std::mt19937& random_;
  std::vector<Image> images_{{"x", {1, 3, 7, 6}}};
  std::vector<std::string> constants_{"float[1] k0 = {1}"};
  std::string body_;
  int count_ = 0;
};

}  // namespace

std::string randomGraph(std::mt19937& random, int opCount, const std::string& batch) {
  return Generator(random).run(opCount, batch);
}

}  // namespace irscope::test
