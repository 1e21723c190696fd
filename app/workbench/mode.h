#pragma once

#include <QByteArray>

#include <array>
#include <cstdint>

namespace irscope {

/// The three jobs. Each has its own arrangement of the panels.
enum class Mode : uint8_t { Browse, Partition, Compare };

inline constexpr std::array kModeNames{"Browse", "Partition", "Compare"};

/// By mode. One that is empty or cannot be read stands for the default.
using Arrangements = std::array<QByteArray, kModeNames.size()>;

}  // namespace irscope
