#pragma once

#include <string_view>

/// How the IR of a planned model states its memory.
namespace irscope::planned_memory {

/// An arena, with the attribute "bytes".
inline constexpr std::string_view kArena = "alloc_storage";
/// A place in the arena that is its operand. It has the attributes "offset", "bytes" and "live":
/// the first and the last kernel that need it, counted from 0.
inline constexpr std::string_view kBuffer = "alloc_tensor";
/// A step that only a run can plan.
inline constexpr std::string_view kUnplanned = "unplanned";

}  // namespace irscope::planned_memory
