#include "core/compiler/codegen/llvm/emit_llvm.h"

#include <array>

#include "core/compiler/codegen/llvm/function_emitter.h"
#include "core/compiler/codegen/llvm/vector_math.h"

namespace irscope {
namespace {

class CopyEmitter : public FunctionEmitter {
 public:
  using FunctionEmitter::FunctionEmitter;

  std::string emit() {
    const Walk walk = body_.streams[0].walk;
    if (walk == Walk::Transposed) {
      transpose();
    } else if (walk == Walk::Strided) {
      forEachRow([&](V row) {
        loop("column", ir_.getInt64(0), columns(), 1, [&](V column) { copyOne(row, column); });
      });
    } else {
      forEachRow([&](V row) {
        forEachVector([&](V column, V mask) {
          storeVector(loadVector(0, row, column, mask), row, column, mask);
        });
      });
    }
    return finish();
  }

 private:
  static constexpr int kBlock = 8;

  void copyOne(V row, V column) {
    const V value = ir_.CreateAlignedLoad(elementType(0), address(0, row, column), alignment(0));
    ir_.CreateAlignedStore(value, address(1, row, column), alignment(1));
  }

  /// In bands of rows, so that the lines that it writes stay in the cache until they are full.
  void transpose() {
    constexpr int64_t kBand = 64;
    const V zero = ir_.getInt64(0);
    loop("band", zero, rows(), kBand, [&](V first) {
      const V end = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin,
                                              ir_.CreateAdd(first, ir_.getInt64(kBand)), rows());
      const V blockRows = ir_.CreateAnd(end, ir_.getInt64(-kBlock), "block_rows");
      const V blockColumns = ir_.CreateAnd(columns(), ir_.getInt64(-kBlock), "block_columns");
      loop("block_column", zero, blockColumns, kBlock, [&](V column) {
        loop("block_row", first, blockRows, kBlock, [&](V row) { transposeBlock(row, column); });
      });
      const V start = ir_.CreateSelect(ir_.CreateICmpEQ(blockRows, end), blockColumns, zero);
      loop("edge_column", start, columns(), 1, [&](V column) {
        const V top = ir_.CreateSelect(ir_.CreateICmpSLT(column, blockColumns), blockRows, first);
        loop("edge_row", top, end, 1, [&](V row) { copyOne(row, column); });
      });
    });
  }

  /// Interleaving the two halves of the lines three times transposes eight of them.
  void transposeBlock(V row, V column) {
    const auto plus = [&](V index, int step) { return ir_.CreateAdd(index, ir_.getInt64(step)); };
    std::array<V, kBlock> lines{};
    for (int i = 0; i < kBlock; ++i) {
      lines[i] = ir_.CreateAlignedLoad(vectorType(0, kBlock), address(0, row, plus(column, i)),
                                       alignment(0));
    }
    for (int round = 0; round < 3; ++round) {
      const std::array<V, kBlock> before = lines;
      for (size_t i = 0; i < kBlock / 2; ++i) {
        const V other = before[i + kBlock / 2];
        lines[2 * i] = ir_.CreateShuffleVector(before[i], other, {0, 8, 1, 9, 2, 10, 3, 11});
        lines[2 * i + 1] = ir_.CreateShuffleVector(before[i], other, {4, 12, 5, 13, 6, 14, 7, 15});
      }
    }
    for (int i = 0; i < kBlock; ++i) storeVector(lines[i], plus(row, i), column, nullptr);
  }
};

class ArithmeticEmitter : public FunctionEmitter {
 public:
  ArithmeticEmitter(llvm::Module& module, const LoopBody& body)
      : FunctionEmitter(module, body),
        floats_(llvm::FixedVectorType::get(ir_.getFloatTy(), kLanes)),
        math_(ir_, floats_),
        terms_(body.instructions.size()) {}

  std::string emit() {
    if (body_.reducedLoop == ReducedLoop::Rows) {
      forEachVector([&](V column, V mask) { emitSweeps({ir_.getInt64(0), column, mask}); });
    } else {
      forEachRow([&](V row) { emitSweeps({row, ir_.getInt64(0)}); });
    }
    return finish();
  }

 private:
  /// Of a vector. The mask is null for a whole one.
  struct Position {
    V row = nullptr;
    V column = nullptr;
    V mask = nullptr;
  };

  bool sweepsRows() const { return body_.reducedLoop == ReducedLoop::Rows; }

  void sweepFrom(const Position& start, llvm::function_ref<void(const Position&)> emitInside) {
    if (sweepsRows()) {
      forEachRow([&](V row) { emitInside({row, start.column, start.mask}); });
    } else {
      forEachVector([&](V column, V mask) { emitInside({start.row, column, mask}); });
    }
  }

  void emitSweeps(const Position& start) {
    for (const Sweep& sweep : sweepsOf(body_)) {
      if (sweep.reduction) {
        const ScalarOp op = body_.instructions[*sweep.reduction].op;
        terms_[*sweep.reduction] = op == ScalarOp::ReduceSum || op == ScalarOp::ReduceMean
                                       ? sum(sweep, start, op == ScalarOp::ReduceMean)
                                       : extreme(sweep, start, op == ScalarOp::ReduceMax);
      } else if (!body_.isResultReduced) {
        sweepFrom(start, [&](const Position& at) { store(evaluate(sweep, at), at); });
      } else if (sweepsRows()) {
        store(evaluate(sweep, start), start);
      } else {
        const V first = ir_.CreateExtractElement(narrow(evaluate(sweep, start)), uint64_t{0});
        ir_.CreateStore(first, address(resultStream(), start.row, start.column));
      }
    }
  }

  /// What a sweep reduces, with `neutral` in the lanes beyond the row's end.
  V contribution(const Sweep& sweep, const Position& at, V neutral) {
    const V value = evaluate(sweep, at);
    if (sweep.parks) store(value, at);
    return at.mask == nullptr ? value : ir_.CreateSelect(at.mask, value, neutral);
  }

  V sum(const Sweep& sweep, const Position& start, bool isMean) {
    llvm::Type* doubles = floats_->getWithNewType(ir_.getDoubleTy());
    const V total = variable(llvm::Constant::getNullValue(doubles), "sum");
    sweepFrom(start, [&](const Position& at) {
      const V value = ir_.CreateFPExt(contribution(sweep, at, math_.number(0)), doubles);
      ir_.CreateStore(ir_.CreateFAdd(ir_.CreateLoad(doubles, total), value), total);
    });
    V result = ir_.CreateLoad(doubles, total);
    V count = ir_.CreateSIToFP(sweepsRows() ? rows() : columns(), ir_.getDoubleTy());
    if (sweepsRows()) {
      count = ir_.CreateVectorSplat(kLanes, count);
      return ir_.CreateFPTrunc(isMean ? ir_.CreateFDiv(result, count) : result, floats_);
    }
    llvm::CallInst* lanes =
        ir_.CreateFAddReduce(llvm::ConstantFP::getNegativeZero(ir_.getDoubleTy()), result);
    lanes->setHasAllowReassoc(true);
    result = isMean ? ir_.CreateFDiv(lanes, count) : lanes;
    return ir_.CreateVectorSplat(kLanes, ir_.CreateFPTrunc(result, ir_.getFloatTy()));
  }

  /// NaNs are tracked apart, which keeps the chain from one trip to the next to one instruction.
  V extreme(const Sweep& sweep, const Position& start, bool isMax) {
    const V neutral = llvm::ConstantFP::getInfinity(floats_, isMax);
    llvm::Type* flags = floats_->getWithNewType(ir_.getInt1Ty());
    const V best = variable(neutral, "best");
    const V sawNaN = variable(llvm::Constant::getNullValue(flags), "saw_nan");
    sweepFrom(start, [&](const Position& at) {
      const V value = contribution(sweep, at, neutral);
      const V old = ir_.CreateLoad(floats_, best);
      const V isBetter = isMax ? ir_.CreateFCmpOGT(value, old) : ir_.CreateFCmpOLT(value, old);
      ir_.CreateStore(ir_.CreateSelect(isBetter, value, old), best);
      ir_.CreateStore(ir_.CreateOr(ir_.CreateLoad(flags, sawNaN), ir_.CreateFCmpUNO(value, value)),
                      sawNaN);
    });
    V result = ir_.CreateLoad(floats_, best);
    V isNaN = ir_.CreateLoad(flags, sawNaN);
    if (!sweepsRows()) {
      llvm::CallInst* lanes = isMax ? ir_.CreateFPMaxReduce(result) : ir_.CreateFPMinReduce(result);
      lanes->setHasNoNaNs(true);
      result = ir_.CreateVectorSplat(kLanes, lanes);
      isNaN = ir_.CreateOrReduce(isNaN);
    }
    return ir_.CreateSelect(isNaN, llvm::ConstantFP::getNaN(floats_), result);
  }

  V evaluate(const Sweep& sweep, const Position& at) {
    for (const Term term : sweep.terms) {
      const Instruction& instruction = body_.instructions[term];
      if (term == sweep.parked) {
        terms_[term] = load(resultStream(), at);
      } else if (instruction.op == ScalarOp::Load) {
        terms_[term] = load(instruction.operands[0], at);
      } else {
        terms_[term] = compute(instruction);
      }
    }
    return terms_[sweep.value];
  }

  V truth(V condition) { return ir_.CreateUIToFP(condition, floats_); }
  V isTrue(V x) { return ir_.CreateFCmpUNE(x, math_.number(0)); }

  V load(size_t stream, const Position& at) {
    const V loaded = loadVector(stream, at.row, at.column, at.mask);
    const DType dtype = body_.streams[stream].dtype;
    if (dtype == DType::Bool) return truth(ir_.CreateIsNotNull(loaded));
    if (dtype == DType::BF16) return math_.fromBFloatBits(loaded);
    if (dtype == DType::U8) return ir_.CreateUIToFP(loaded, floats_);
    return isFloat(dtype) ? ir_.CreateFPCast(loaded, floats_) : ir_.CreateSIToFP(loaded, floats_);
  }

  /// To the result's type. A bf16 or an integer is one already, but for its representation.
  V narrow(V value) {
    llvm::Type* type = vectorType(resultStream());
    const DType dtype = body_.streams.back().dtype;
    if (dtype == DType::Bool) return ir_.CreateZExt(isTrue(value), type);
    if (dtype == DType::BF16) return math_.toBFloatBits(value);
    if (isFloat(dtype)) return ir_.CreateFPCast(value, type);
    return ir_.CreateTrunc(ir_.CreateFPToSI(value, llvm::VectorType::getInteger(floats_)), type);
  }

  void store(V value, const Position& at) {
    storeVector(narrow(value), at.row, at.column, at.mask);
  }

  V compute(const Instruction& instruction) {
    namespace intrinsic = llvm::Intrinsic;
    std::array<V, 3> x{};
    for (size_t i = 0; i < instruction.operands.size(); ++i) x[i] = terms_[instruction.operands[i]];
    // clang-format off
    switch (instruction.op) {
      case ScalarOp::Add: return ir_.CreateFAdd(x[0], x[1]);
      case ScalarOp::Sub: return ir_.CreateFSub(x[0], x[1]);
      case ScalarOp::Mul: return ir_.CreateFMul(x[0], x[1]);
      case ScalarOp::Div: return ir_.CreateFDiv(x[0], x[1]);
      case ScalarOp::Min: return ir_.CreateMinimum(x[0], x[1]);
      case ScalarOp::Max: return ir_.CreateMaximum(x[0], x[1]);
      case ScalarOp::Neg: return ir_.CreateFNeg(x[0]);
      case ScalarOp::Abs: return math_.abs(x[0]);
      case ScalarOp::Sqrt: return ir_.CreateUnaryIntrinsic(intrinsic::sqrt, x[0]);
      case ScalarOp::Floor: return ir_.CreateUnaryIntrinsic(intrinsic::floor, x[0]);
      case ScalarOp::Ceil: return ir_.CreateUnaryIntrinsic(intrinsic::ceil, x[0]);
      case ScalarOp::Round: return ir_.CreateUnaryIntrinsic(intrinsic::roundeven, x[0]);
      case ScalarOp::RoundToHalf: return math_.roundToHalf(x[0]);
      case ScalarOp::RoundToBFloat: return math_.roundToBFloat(x[0]);
      case ScalarOp::Exp: return math_.exp(x[0]);
      case ScalarOp::Log: return math_.log(x[0]);
      case ScalarOp::Tanh: return math_.tanh(x[0]);
      case ScalarOp::Erf: return math_.erf(x[0]);
      case ScalarOp::Less: return truth(ir_.CreateFCmpOLT(x[0], x[1]));
      case ScalarOp::LessOrEqual: return truth(ir_.CreateFCmpOLE(x[0], x[1]));
      case ScalarOp::Equal: return truth(ir_.CreateFCmpOEQ(x[0], x[1]));
      case ScalarOp::Select: return ir_.CreateSelect(isTrue(x[0]), x[1], x[2]);
      default: return math_.number(instruction.constant);
    }
    // clang-format on
  }

  llvm::VectorType* floats_;
  VectorMath math_;
  /// The latest value of each term.
  std::vector<V> terms_;
};

}  // namespace

std::string emitLoopFunction(llvm::Module& module, const LoopBody& body) {
  return body.isCopy() ? CopyEmitter(module, body).emit() : ArithmeticEmitter(module, body).emit();
}

}  // namespace irscope
