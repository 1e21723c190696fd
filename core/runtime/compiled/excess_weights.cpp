#include "core/runtime/compiled/excess_weights.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"

namespace irscope {

ExcessWeights::ExcessWeights(const kernel::IntegerConvolution& spec, const Tensor& weights)
    : shapes_(spec.shapes), rest_(weights.clone()) {
  constexpr int kMost = 128;
  const Shape& filter = shapes_[1];
  const int64_t taps = extentOf(filter, 2);
  const int64_t byOutput = spec.isProduct ? 1 : filter[1] * taps;
  const int64_t byInput = spec.isProduct ? filter[0] : taps;
  for (int64_t output = 0; output < filter[0]; ++output) {
    for (int64_t input = 0; input + 1 < filter[1]; input += 2) {
      int8_t* first = rest_.mutableAs<int8_t>().data() + output * byOutput + input * byInput;
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int sum = first[tap] + first[tap + byInput];
        const int excess = sum - std::clamp(sum, -kMost, kMost);
        if (excess == 0) continue;
        first[tap] = static_cast<int8_t>(first[tap] - excess);
        terms_.push_back({output, input, tap, static_cast<float>(excess) * spec.factors[output]});
      }
    }
  }
  if (!terms_.empty()) taps_ = windowTaps(spec.geometry.window);
}

void ExcessWeights::addTo(float* sums, const uint8_t* image, int32_t zero) const {
  const int64_t inputs = shapes_[0][1];
  const int64_t outputs = shapes_[2][1];
  const int64_t places = terms_.empty() ? 0 : extentOf(shapes_[2], 2);
  for (int64_t member = 0; member < shapes_[0][0]; ++member, image += extentOf(shapes_[0], 1)) {
    for (int64_t place = 0; place < places; ++place, sums += outputs) {
      for (const Term& term : terms_)
        if (const int64_t pixel = taps_[term.tap][place]; pixel >= 0)
          sums[term.output] +=
              term.factor * static_cast<float>(image[pixel * inputs + term.input] - zero);
    }
  }
}

}  // namespace irscope
