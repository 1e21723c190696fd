#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace irscope {

/// The most that compressed data may unpack to, as that is held in memory.
inline constexpr uint64_t kMaxUnpackedBytes = uint64_t{1} << 30;

bool isGzip(std::string_view bytes);
/// Of data that is cut off or damaged, gives as much as can be read. Throws an `Error` if that is
/// nothing, or over the limit.
std::string gunzip(std::string_view bytes);

/// With or without a byte-order mark.
bool isUtf16(std::string_view bytes);

/// UTF-8 without a byte-order mark, from that or UTF-16. Lone carriage returns end lines in a text
/// that has no line feed.
std::string decodeText(std::string bytes);

}  // namespace irscope
