#pragma once

#include <string>
#include <vector>

#include "core/compiler/codegen/iteration.h"

namespace irscope {

/// Arithmetic on f32. Truth values are 0 and 1.
enum class ScalarOp : uint8_t {
  Load,
  Constant,
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  Neg,
  Abs,
  Sqrt,
  Floor,
  Ceil,
  Round,
  RoundToHalf,  ///< to the nearest f16
  Exp,
  Tanh,
  Erf,
  Less,
  LessOrEqual,
  Equal,
  Select,
};

struct Instruction {
  ScalarOp op = ScalarOp::Constant;
  /// Indices of earlier instructions; for a load, the index of the access.
  std::vector<size_t> operands;
  float constant = 0;
};

/// How the innermost loop walks a buffer.
struct Stream {
  DType dtype = DType::F32;  ///< f32, f16 or bool
  /// It stays on one element; otherwise it moves by one.
  bool isBroadcast = false;
};

/// What a loop nest computes for one element. It holds no sizes, so that layers that differ only in
/// shape share their machine code.
struct LoopBody {
  /// One for each access. The last takes the value of instruction `result`.
  std::vector<Stream> streams;
  std::vector<Instruction> instructions;
  size_t result = 0;
};

struct LoopNest {
  Iteration iteration;
  LoopBody body;
};

/// One line an instruction. Bodies with equal text are equal.
std::string toString(const LoopBody& body);

}  // namespace irscope
