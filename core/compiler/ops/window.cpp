#include "core/compiler/ops/window.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {

Shape windowAttribute(const Attributes& attributes, std::string_view name, size_t count,
                      int64_t least) {
  Shape values = attributes.integers(name);
  if (values.empty()) values.assign(count, least);
  if (values.size() != count || std::ranges::any_of(values, [&](int64_t value) {
        return value < least || value > INT32_MAX;
      }))
    fail("its ", name, " are ", toString(values), "; it needs ", count, " of at least ", least);
  return values;
}

namespace {

/// Less than 1 where the kernel does not fit.
Dims placesOfWindow(const Attributes& attributes, const Dims& input, const Dims& kernel) {
  const size_t rank = input.size();
  const std::string autoPad = attributes.text("auto_pad", "NOTSET");
  const Shape strides = windowAttribute(attributes, "strides", rank, 1);
  const Shape dilations = windowAttribute(attributes, "dilations", rank, 1);
  const Shape pads =
      autoPad == "VALID" ? Shape(2 * rank) : windowAttribute(attributes, "pads", 2 * rank, 0);
  Dims output;
  for (size_t i = 0; i < rank; ++i) {
    const Dim room = input[i] + pads[i] + pads[i + rank] - ((kernel[i] - 1) * dilations[i] + 1);
    if (autoPad.starts_with("SAME"))
      output.push_back(ceilDiv(input[i], strides[i]));
    else if (attributes.integer("ceil_mode") != 0)  // No window starts in the padding at the end.
      output.push_back(
          minOf(ceilDiv(room, strides[i]) + 1, ceilDiv(input[i] + pads[i], strides[i])));
    else
      output.push_back(floorDiv(room, strides[i]) + 1);
  }
  return output;
}

}  // namespace

Dims windowOutput(const Attributes& attributes, const Dims& input, const Dims& kernel) {
  Dims output = placesOfWindow(attributes, input, kernel);
  for (size_t i = 0; i < input.size(); ++i) {
    if (output[i].isStatic() && output[i].value() < 1 && input[i] != Dim(0))
      fail("its kernel of ", kernel[i].toString(), " does not fit an input of ",
           input[i].toString());
  }
  return output;
}

Dims lenientPoolOutput(const Attributes& attributes, const Dims& input, const Dims& kernel) {
  Dims output = placesOfWindow(attributes, input, kernel);
  if (attributes.integer("ceil_mode") != 0 || attributes.text("auto_pad").starts_with("SAME"))
    return output;
  const size_t rank = input.size();
  const Shape strides = windowAttribute(attributes, "strides", rank, 1);
  const Shape dilations = windowAttribute(attributes, "dilations", rank, 1);
  const Shape pads = windowAttribute(attributes, "pads", 2 * rank, 0);
  for (size_t i = 0; i < rank; ++i) {
    if (strides[i] == 1) continue;
    const Dim overhang = (kernel[i] - 1) * dilations[i] + 1 - pads[i] - pads[i + rank];
    if (lessOrEqual(overhang, 1) == Answer::Yes) continue;
    const bool isSlight = lessOrEqual(overhang, strides[i]) == Answer::Yes;
    output[i] =
        maxOf(output[i], isSlight ? 1 : minOf(ceilDiv(input[i] - overhang, strides[i]) + 1, 1));
  }
  return output;
}

Window resolveWindow(const Attributes& attributes, const Shape& input, const Shape& kernel) {
  const size_t rank = input.size();
  const std::string autoPad = attributes.text("auto_pad", "NOTSET");
  const Shape pads = windowAttribute(attributes, "pads", 2 * rank, 0);
  Window window{.input = input,
                .kernel = kernel,
                .strides = windowAttribute(attributes, "strides", rank, 1),
                .dilations = windowAttribute(attributes, "dilations", rank, 1),
                .padsBegin = Shape(rank),
                .padsEnd = Shape(rank)};
  const Dims output =
      windowOutput(attributes, {input.begin(), input.end()}, {kernel.begin(), kernel.end()});
  for (size_t i = 0; i < rank; ++i) {
    window.output.push_back(output[i].value());
    if (autoPad.starts_with("SAME")) {
      const int64_t reach = (kernel[i] - 1) * window.dilations[i] + 1;
      const int64_t leftForLast = input[i] - (window.output[i] - 1) * window.strides[i];
      const int64_t total = std::max<int64_t>(reach - leftForLast, 0);
      window.padsBegin[i] = autoPad == "SAME_UPPER" ? total / 2 : total - total / 2;
      window.padsEnd[i] = total - window.padsBegin[i];
    } else if (autoPad != "VALID") {
      window.padsBegin[i] = pads[i];
      window.padsEnd[i] = pads[i + rank];
    }
  }
  return window;
}

Window resolveTransposedWindow(const Attributes& attributes, const Shape& input,
                               const Shape& kernel, const Shape& output) {
  const size_t rank = input.size();
  const std::string autoPad = attributes.text("auto_pad", "NOTSET");
  const Shape pads = windowAttribute(attributes, "pads", 2 * rank, 0);
  const Shape extra = windowAttribute(attributes, "output_padding", rank, 0);
  Window window{.input = output,
                .output = input,
                .kernel = kernel,
                .strides = windowAttribute(attributes, "strides", rank, 1),
                .dilations = windowAttribute(attributes, "dilations", rank, 1)};
  for (size_t i = 0; i < rank; ++i) {
    const int64_t full =
        (input[i] - 1) * window.strides[i] + (kernel[i] - 1) * window.dilations[i] + 1 + extra[i];
    const int64_t total = std::max<int64_t>(full - output[i], 0);
    const bool isGiven = autoPad == "NOTSET" && !attributes.has("output_shape");
    window.padsBegin.push_back(isGiven                   ? pads[i]
                               : autoPad == "SAME_UPPER" ? total / 2
                                                         : total - total / 2);
    window.padsEnd.push_back(total - window.padsBegin[i]);
  }
  return window;
}

std::vector<std::vector<int64_t>> windowTaps(const Window& window) {
  constexpr int64_t kMostPlaces = 1 << 23;
  constexpr int64_t kMostTaps = 1 << 28;
  const int64_t places = elementCount(window.kernel);
  if (places > kMostPlaces || elementCount({places, elementCount(window.output)}) > kMostTaps)
    throw Unsupported(cat("a window of ", toString(window.kernel), " at ", toString(window.output),
                          " positions"));
  std::vector<std::vector<int64_t>> taps(elementCount(window.kernel));
  Shape place(window.kernel.size());
  for (std::vector<int64_t>& sources : taps) {
    sources.resize(elementCount(window.output));
    Shape position(place.size());
    for (int64_t& source : sources) {
      for (size_t i = 0; i < place.size() && source >= 0; ++i) {
        const int64_t at =
            position[i] * window.strides[i] + place[i] * window.dilations[i] - window.padsBegin[i];
        source = at >= 0 && at < window.input[i] ? source * window.input[i] + at : -1;
      }
      advance(position, window.output);
    }
    advance(place, window.kernel);
  }
  return taps;
}

}  // namespace irscope
