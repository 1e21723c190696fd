#include "core/support/encodings.h"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "core/support/error.h"

namespace irscope {
namespace {

void inflateAll(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = std::min<size_t>(bytes.size(), UINT32_MAX);
  std::string piece(size_t{1} << 18, '\0');
  for (int status = Z_OK; status == Z_OK;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    take({piece.data(), piece.size() - stream.avail_out});
    // Logs that were appended to hold several members.
    if (status == Z_STREAM_END && stream.avail_in > 0) status = inflateReset(&stream);
  }
}

/// A unit that is no character, as at the end of a log that was cut off, becomes U+FFFD.
std::string fromUtf16(std::string bytes) {
  const bool isBigEndian = bytes[0] == '\0' || bytes[0] == '\xFE';
  const std::unique_ptr<void, int (*)(iconv_t)> converter(
      iconv_open("UTF-8", isBigEndian ? "UTF-16BE" : "UTF-16LE"), iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size() / 2 * 2;
  size_t room = text.size();
  while (iconv(converter.get(), &from, &left, &to, &room) == static_cast<size_t>(-1)) {
    to = std::copy_n("\xEF\xBF\xBD", 3, to);
    room -= 3;
    from += 2;
    left -= 2;
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

bool isGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view bytes) {
  // Measured first, so that a small file which unpacks to terabytes takes no memory.
  uint64_t size = 0;
  inflateAll(bytes, [&](std::string_view piece) {
    size += piece.size();
    if (size > kMaxUnpackedBytes)
      fail("it unpacks to over ", byteSize(kMaxUnpackedBytes), "; unpack it with gunzip first");
  });
  if (size == 0) fail("it is a gzip file that is empty, cut off or damaged");
  std::string unpacked;
  unpacked.reserve(size);
  inflateAll(bytes, [&](std::string_view piece) { unpacked += piece; });
  return unpacked;
}

bool isUtf16(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return true;
  // Without the mark: ASCII, with a zero beside each character.
  constexpr size_t kSample = 16;
  if (bytes.size() < kSample) return false;
  for (size_t at = 0; at < kSample; ++at)
    if ((bytes[at] == '\0') != ((bytes[0] == '\0') == (at % 2 == 0))) return false;
  return true;
}

std::string decodeText(std::string bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = isUtf16(bytes) ? fromUtf16(std::move(bytes)) : std::move(bytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace irscope
