#include "core/runtime/formats/image.h"

#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "core/support/error.h"

namespace irscope {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG";
constexpr std::string_view kJpegMagic = "\xff\xd8\xff";

/// A header of a few bytes can claim any size.
Image blankImage(int64_t width, int64_t height) {
  constexpr int64_t kMostPixels = int64_t{1} << 27;
  if (width <= 0 || height <= 0 || width * height > kMostPixels) {
    fail("an image of ", width, "×", height, " pixels cannot be read; the limit is ",
         metric(kMostPixels), " pixels");
  }
  return {width, height, std::vector<uint32_t>(width * height)};
}

Image decodePng(std::string_view bytes) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> release(&png, png_image_free);
  if (png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()) == 0) {
    fail("the PNG is damaged: ", png.message);
  }
  png.format = PNG_FORMAT_BGRA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Image image = blankImage(png.width, png.height);
  if (png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr) == 0) {
    fail("the PNG is damaged: ", png.message);
  }
  return image;
}

Image decodeJpeg(std::string_view bytes) {
  const std::unique_ptr<void, decltype(&tj3Destroy)> decoder(tj3Init(TJINIT_DECOMPRESS),
                                                             tj3Destroy);
  if (!decoder) fail("there is no memory to read a JPEG with");
  const auto check = [&](int status) {
    if (status != 0) fail("the JPEG cannot be read: ", tj3GetErrorStr(decoder.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  constexpr int kMostScans = 500;
  check(tj3Set(decoder.get(), TJPARAM_SCANLIMIT, kMostScans));
  check(tj3DecompressHeader(decoder.get(), data, bytes.size()));
  Image image = blankImage(tj3Get(decoder.get(), TJPARAM_JPEGWIDTH),
                           tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT));
  check(tj3Decompress8(decoder.get(), data, bytes.size(),
                       reinterpret_cast<unsigned char*>(image.pixels.data()), 0, TJPF_BGRA));
  return image;
}

}  // namespace

bool isImage(std::string_view bytes) {
  return bytes.starts_with(kPngMagic) || bytes.starts_with(kJpegMagic);
}

Image decodeImage(std::string_view bytes) {
  if (!isImage(bytes)) fail("it is neither a PNG nor a JPEG");
  Image image = bytes.starts_with(kPngMagic) ? decodePng(bytes) : decodeJpeg(bytes);
  for (uint32_t& pixel : image.pixels) pixel |= 0xff000000;
  return image;
}

std::string encodePng(const Image& image) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(image.width),
                .height = static_cast<png_uint_32>(image.height),
                .format = PNG_FORMAT_BGRA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) ==
      0) {
    fail("cannot make a PNG: ", png.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace irscope
