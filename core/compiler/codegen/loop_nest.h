#pragma once

#include <optional>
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
  RoundToHalf,    ///< to the nearest f16
  RoundToBFloat,  ///< to the nearest bf16
  Exp,
  Log,
  Tanh,
  Erf,
  Less,
  LessOrEqual,
  Equal,
  Select,
  // Over the whole of the reduced loop. Sums are taken in f64.
  ReduceSum,
  ReduceMean,
  ReduceMin,
  ReduceMax,
};

std::string_view nameOf(ScalarOp op);
inline bool isReduction(ScalarOp op) { return op >= ScalarOp::ReduceSum; }

/// The index of an instruction in a loop body.
using Term = size_t;

struct Instruction {
  ScalarOp op = ScalarOp::Constant;
  /// Earlier terms; for a load, the index of the access.
  std::vector<size_t> operands;
  float constant = 0;
};

/// How the innermost loop walks a buffer. Only copies take the last two ways.
enum class Walk : uint8_t {
  Contiguous,
  Broadcast,  ///< it stays on one element
  Strided,
  Transposed,  ///< strided, but contiguous from row to row
};

struct Stream {
  DType dtype = DType::F32;
  Walk walk = Walk::Contiguous;
};

/// Which of the two innermost loops a body's reductions run along.
enum class ReducedLoop : uint8_t { None, Columns, Rows };

/// What a loop nest computes for one element. It holds no sizes, so that layers that differ only in
/// shape share their machine code.
struct LoopBody {
  /// One for each access. The last takes the value of `result`.
  std::vector<Stream> streams;
  std::vector<Instruction> instructions;
  Term result = 0;
  ReducedLoop reducedLoop = ReducedLoop::None;
  /// The result has one element for the whole of the reduced loop.
  bool isResultReduced = false;

  /// It moves bits, of any numeric type, and computes nothing.
  bool isCopy() const {
    return instructions.size() == 1 && streams.size() == 2 && streams[0].dtype == streams[1].dtype;
  }
};

struct LoopNest {
  Iteration iteration;
  LoopBody body;
};

/// The nest that copies as a simplified iteration with one read says.
LoopNest copyNest(Iteration iteration, DType dtype);

/// One trip along the reduced loop. A body makes one for each reduction, and one to write.
struct Sweep {
  /// What it has to compute or load, in order.
  std::vector<Term> terms;
  /// The term that it reduces, or writes.
  Term value = 0;
  /// The reduction that it gives; empty for the last sweep.
  std::optional<Term> reduction;
  /// A costly term that an earlier sweep left in the result's buffer, to be loaded from there.
  std::optional<Term> parked;
  /// It leaves `value` there.
  bool parks = false;
};

std::vector<Sweep> sweepsOf(const LoopBody& body);

/// With as many digits as tell it from its neighbours.
std::string exactText(float number);

/// One line an instruction. Bodies with equal text are equal.
std::string toString(const LoopBody& body);

/// "add_max_3f09c1a2": a hint at what it computes, and a hash of its text.
std::string functionNameOf(const LoopBody& body);

}  // namespace irscope
