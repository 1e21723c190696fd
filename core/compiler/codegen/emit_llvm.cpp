#include "core/compiler/codegen/emit_llvm.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "core/compiler/codegen/vector_math.h"

namespace irscope {
namespace {

/// One AVX-512 register. For a narrower host LLVM splits the vectors, which unrolls the loop.
constexpr int64_t kLanes = 16;

class LoopEmitter {
 public:
  using V = llvm::Value*;

  LoopEmitter(llvm::Module& module, const LoopBody& body)
      : module_(module),
        body_(body),
        ir_(module.getContext()),
        floats_(llvm::FixedVectorType::get(ir_.getFloatTy(), kLanes)),
        math_(ir_, floats_) {}

  void emit(const std::string& name) {
    llvm::Function* function = declare(name);
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "entry", function));
    std::vector<V> bases;
    std::vector<V> strides;
    for (size_t i = 0; i < body_.streams.size(); ++i) {
      bases.push_back(loadEntry(ir_.getPtrTy(), function->getArg(0), i, "base"));
      strides.push_back(loadEntry(ir_.getInt64Ty(), function->getArg(1), i, "stride"));
    }
    const V columns = function->getArg(3);
    const V whole = ir_.CreateAnd(columns, ir_.getInt64(-kLanes), "whole");
    const V rest = restMask(ir_.CreateSub(columns, whole));

    loop("row", ir_.getInt64(0), function->getArg(2), 1, [&](V row) {
      rows_.clear();
      for (size_t i = 0; i < bases.size(); ++i) {
        rows_.push_back(ir_.CreateGEP(elementType(i), bases[i], ir_.CreateMul(row, strides[i])));
      }
      loop("column", ir_.getInt64(0), whole, kLanes, [&](V column) { emitBody(column, nullptr); });
      loop("rest", whole, columns, kLanes, [&](V column) { emitBody(column, rest); });
    });
    ir_.CreateRetVoid();
  }

 private:
  llvm::Function* declare(const std::string& name) {
    auto* type = llvm::FunctionType::get(
        ir_.getVoidTy(), {ir_.getPtrTy(), ir_.getPtrTy(), ir_.getInt64Ty(), ir_.getInt64Ty()},
        false);
    auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module_);
    function->addFnAttr(llvm::Attribute::NoUnwind);
    unsigned index = 0;
    for (const char* argument : {"buffers", "row_strides", "rows", "columns"}) {
      function->getArg(index++)->setName(argument);
    }
    return function;
  }

  V loadEntry(llvm::Type* type, V table, size_t index, const char* name) {
    return ir_.CreateLoad(type, ir_.CreateConstGEP1_64(type, table, index), name);
  }

  /// True in the first `count` lanes.
  V restMask(V count) {
    const V lanes = ir_.CreateStepVector(llvm::VectorType::getInteger(floats_));
    const V limit = ir_.CreateVectorSplat(kLanes, ir_.CreateTrunc(count, ir_.getInt32Ty()));
    return ir_.CreateICmpSLT(lanes, limit, "rest_mask");
  }

  void loop(const std::string& name, V begin, V end, int64_t step,
            llvm::function_ref<void(V)> emitInside) {
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    auto* inside = llvm::BasicBlock::Create(ir_.getContext(), name + "_loop", before->getParent());
    auto* after = llvm::BasicBlock::Create(ir_.getContext(), name + "_done");
    ir_.CreateCondBr(ir_.CreateICmpSLT(begin, end), inside, after);

    ir_.SetInsertPoint(inside);
    llvm::PHINode* index = ir_.CreatePHI(ir_.getInt64Ty(), 2, name);
    index->addIncoming(begin, before);
    emitInside(index);
    const V next = ir_.CreateNSWAdd(index, ir_.getInt64(step));
    index->addIncoming(next, ir_.GetInsertBlock());
    ir_.CreateCondBr(ir_.CreateICmpSLT(next, end), inside, after);
    after->insertInto(before->getParent());
    ir_.SetInsertPoint(after);
  }

  bool isBool(size_t stream) const { return body_.streams[stream].dtype == DType::Bool; }
  llvm::Type* elementType(size_t stream) {
    if (isBool(stream)) return ir_.getInt8Ty();
    return body_.streams[stream].dtype == DType::F16 ? ir_.getHalfTy() : ir_.getFloatTy();
  }
  llvm::Type* vectorType(size_t stream) {
    return llvm::FixedVectorType::get(elementType(stream), kLanes);
  }
  llvm::Align alignment(size_t stream) const {
    return llvm::Align(bitWidth(body_.streams[stream].dtype) / 8);
  }
  V address(size_t stream, V column) {
    return ir_.CreateGEP(elementType(stream), rows_[stream], column);
  }

  V truth(V condition) { return ir_.CreateUIToFP(condition, floats_); }
  V isTrue(V x) { return ir_.CreateFCmpUNE(x, math_.number(0)); }

  V load(size_t stream, V column, V mask) {
    V loaded = nullptr;
    if (body_.streams[stream].isBroadcast) {
      loaded = ir_.CreateVectorSplat(kLanes, ir_.CreateLoad(elementType(stream), rows_[stream]));
    } else if (mask != nullptr) {
      loaded = ir_.CreateMaskedLoad(vectorType(stream), address(stream, column), alignment(stream),
                                    mask, llvm::Constant::getNullValue(vectorType(stream)));
    } else {
      loaded =
          ir_.CreateAlignedLoad(vectorType(stream), address(stream, column), alignment(stream));
    }
    return isBool(stream) ? truth(ir_.CreateIsNotNull(loaded)) : ir_.CreateFPCast(loaded, floats_);
  }

  void store(V value, V column, V mask) {
    const size_t stream = body_.streams.size() - 1;
    value = isBool(stream) ? ir_.CreateZExt(isTrue(value), vectorType(stream))
                           : ir_.CreateFPCast(value, vectorType(stream));
    if (mask != nullptr) {
      ir_.CreateMaskedStore(value, address(stream, column), alignment(stream), mask);
    } else {
      ir_.CreateAlignedStore(value, address(stream, column), alignment(stream));
    }
  }

  /// `mask` is null for a whole vector.
  void emitBody(V column, V mask) {
    std::vector<V> terms;
    for (const Instruction& instruction : body_.instructions) {
      if (instruction.op == ScalarOp::Load) {
        terms.push_back(load(instruction.operands[0], column, mask));
        continue;
      }
      std::vector<V> operands;
      operands.reserve(instruction.operands.size());
      for (const size_t index : instruction.operands) operands.push_back(terms[index]);
      terms.push_back(compute(instruction, operands));
    }
    store(terms[body_.result], column, mask);
  }

  V compute(const Instruction& instruction, const std::vector<V>& x) {
    namespace intrinsic = llvm::Intrinsic;
    // clang-format off
    switch (instruction.op) {
      case ScalarOp::Load:
      case ScalarOp::Constant: break;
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
      case ScalarOp::Exp: return math_.exp(x[0]);
      case ScalarOp::Tanh: return math_.tanh(x[0]);
      case ScalarOp::Erf: return math_.erf(x[0]);
      case ScalarOp::Less: return truth(ir_.CreateFCmpOLT(x[0], x[1]));
      case ScalarOp::LessOrEqual: return truth(ir_.CreateFCmpOLE(x[0], x[1]));
      case ScalarOp::Equal: return truth(ir_.CreateFCmpOEQ(x[0], x[1]));
      case ScalarOp::Select: return ir_.CreateSelect(isTrue(x[0]), x[1], x[2]);
    }
    // clang-format on
    return math_.number(instruction.constant);
  }

  llvm::Module& module_;
  const LoopBody& body_;
  llvm::IRBuilder<> ir_;
  llvm::VectorType* floats_;
  VectorMath math_;
  /// Where the current row of each stream starts.
  std::vector<V> rows_;
};

}  // namespace

void emitLoopFunction(llvm::Module& module, const std::string& name, const LoopBody& body) {
  LoopEmitter(module, body).emit(name);
}

}  // namespace irscope
