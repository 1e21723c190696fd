#pragma once

#include <QIcon>

#include <cstdint>

namespace irscope {

enum class Glyph : uint8_t {
  Open,
  Left,
  Right,
  Up,
  Down,
  Run,
  Fit,
  Plus,
  Minus,
  Search,
  Close,
  Back,
  Forward,
  StepInto,
  StepOut,
  RunOn,
  Columns,
  Export,
  File,
  Focus,
  Layers,
  Panels,
};

/// Drawn when needed, so it is sharp at any scale and follows the theme.
QIcon iconOf(Glyph glyph);

}  // namespace irscope
