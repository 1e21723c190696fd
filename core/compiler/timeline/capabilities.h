#pragma once

#include <cstdint>
#include <initializer_list>

namespace irscope {

/// What can be done with a stage. Code asks this, and never which format or compiler it came from.
enum class Can : uint8_t {
  Run,        ///< it has weights and inputs, whose sizes can be pinned
  Step,       ///< its rewrites can be shown one at a time
  Edit,       ///< the passes before it can be chosen
  Fix,        ///< fixes can be applied to its model
  Export,     ///< as ONNX
  Profile,    ///< our back end turns it into kernels, which can be timed
  StableIds,  ///< an id means the same node as in the stage before, and changes are on record
  Offload,    ///< its ops are a model's layers, so that an accelerator is a likely question
  ShowShapes,
};

class Capabilities {
 public:
  constexpr Capabilities() = default;
  constexpr Capabilities(std::initializer_list<Can> list) {
    for (const Can each : list) add(each);
  }

  constexpr bool has(Can what) const { return (bits_ & bitOf(what)) != 0; }
  constexpr void add(Can what) { bits_ |= bitOf(what); }

 private:
  static constexpr uint32_t bitOf(Can what) { return 1U << static_cast<uint32_t>(what); }

  uint32_t bits_ = 0;
};

}  // namespace irscope
