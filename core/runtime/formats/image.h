#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace irscope {

struct Image {
  int64_t width = 0;
  int64_t height = 0;
  /// Row by row from the top, each 0xffRRGGBB.
  std::vector<uint32_t> pixels;
};

/// Whether the bytes begin as a PNG or a JPEG does.
bool isImage(std::string_view bytes);
/// Transparency is dropped. Throws an `Error` with the cause.
Image decodeImage(std::string_view bytes);
std::string encodePng(const Image& image);

}  // namespace irscope
