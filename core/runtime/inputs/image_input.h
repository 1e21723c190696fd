#pragma once

#include "core/compiler/ir/type.h"
#include "core/runtime/formats/image.h"

namespace irscope {

/// How a picture of another size is brought to the input's.
enum class ImageFit : uint8_t {
  Stretch,
  Crop,       ///< scaled to cover the input, and the middle kept
  Letterbox,  ///< scaled to lie within it, centred on grey 114, as the YOLO family expects
};

/// Throws an `Error` that lists the choices.
ImageFit parseImageFit(std::string_view name);

/// A float input gets `(pixel * scale - mean) / deviation`. Integer inputs get the pixels.
struct ImageOptions {
  ImageFit fit = ImageFit::Stretch;
  bool isBgr = false;
  double scale = 1.0 / 255;
  /// One for all channels, or one for each in the input's order.
  std::vector<double> mean{0};
  std::vector<double> deviation{1};
};

/// The layout is that of `type`: channels first or last, 1 or 3 of them. Sides that it leaves open
/// are the picture's own. Throws an `Error` that says what was expected.
Tensor imageAsInput(const Image& image, const Type& type, const ImageOptions& options);

}  // namespace irscope
