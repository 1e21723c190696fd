#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "core/compiler/codegen/loop_nest.h"

namespace irscope {

/// What every `LoopFunction` has: its arguments, its streams' addresses, and counted loops.
class FunctionEmitter {
 public:
  using V = llvm::Value*;

  /// One AVX-512 register. For a narrower host LLVM splits the vectors, which unrolls the loop.
  static constexpr int64_t kLanes = 16;

  FunctionEmitter(llvm::Module& module, const LoopBody& body)
      : body_(body), ir_(module.getContext()), function_(declare(module)) {
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "entry", function_));
    const size_t count = body.streams.size();
    for (size_t i = 0; i < count; ++i) {
      bases_.push_back(loadEntry(ir_.getPtrTy(), 0, i, "buffer" + llvm::Twine(i)));
      rowStrides_.push_back(loadEntry(ir_.getInt64Ty(), 1, i, "row_stride" + llvm::Twine(i)));
      const Walk walk = body.streams[i].walk;
      columnStrides_.push_back(
          walk <= Walk::Broadcast
              ? ir_.getInt64(walk == Walk::Contiguous ? 1 : 0)
              : loadEntry(ir_.getInt64Ty(), 1, count + i, "column_stride" + llvm::Twine(i)));
    }
  }

 protected:
  V rows() const { return function_->getArg(2); }
  V columns() const { return function_->getArg(3); }
  size_t resultStream() const { return body_.streams.size() - 1; }

  /// bf16 is handled as its bits, which needs nothing of the host.
  llvm::Type* elementType(size_t stream) {
    const DType dtype = body_.streams[stream].dtype;
    if (dtype == DType::F32) return ir_.getFloatTy();
    return dtype == DType::F16 ? ir_.getHalfTy() : ir_.getIntNTy(bitWidth(dtype));
  }
  llvm::Type* vectorType(size_t stream, int64_t lanes = kLanes) {
    return llvm::FixedVectorType::get(elementType(stream), lanes);
  }
  llvm::Align alignment(size_t stream) const {
    return llvm::Align(bitWidth(body_.streams[stream].dtype) / 8);
  }

  V address(size_t stream, V row, V column) {
    const V start =
        ir_.CreateGEP(elementType(stream), bases_[stream], ir_.CreateMul(row, rowStrides_[stream]));
    return ir_.CreateGEP(elementType(stream), start, ir_.CreateMul(column, columnStrides_[stream]));
  }

  /// `mask` is null for a whole vector.
  V loadVector(size_t stream, V row, V column, V mask) {
    const V from = address(stream, row, column);
    if (body_.streams[stream].walk == Walk::Broadcast) {
      return ir_.CreateVectorSplat(kLanes, ir_.CreateLoad(elementType(stream), from));
    }
    if (mask == nullptr) return ir_.CreateAlignedLoad(vectorType(stream), from, alignment(stream));
    return ir_.CreateMaskedLoad(vectorType(stream), from, alignment(stream), mask,
                                llvm::Constant::getNullValue(vectorType(stream)));
  }

  void storeVector(V value, V row, V column, V mask) {
    const V to = address(resultStream(), row, column);
    if (mask == nullptr) {
      ir_.CreateAlignedStore(value, to, alignment(resultStream()));
    } else {
      ir_.CreateMaskedStore(value, to, alignment(resultStream()), mask);
    }
  }

  void loop(const std::string& name, V begin, V end, int64_t step,
            llvm::function_ref<void(V)> emitInside) {
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    auto* inside = llvm::BasicBlock::Create(ir_.getContext(), name + "_loop", function_);
    auto* after = llvm::BasicBlock::Create(ir_.getContext(), name + "_done");
    ir_.CreateCondBr(ir_.CreateICmpSLT(begin, end), inside, after);

    ir_.SetInsertPoint(inside);
    llvm::PHINode* index = ir_.CreatePHI(ir_.getInt64Ty(), 2, name);
    index->addIncoming(begin, before);
    emitInside(index);
    const V next = ir_.CreateNSWAdd(index, ir_.getInt64(step), name + "_next");
    index->addIncoming(next, ir_.GetInsertBlock());
    ir_.CreateCondBr(ir_.CreateICmpSLT(next, end), inside, after);
    after->insertInto(function_);
    ir_.SetInsertPoint(after);
  }

  void forEachRow(llvm::function_ref<void(V)> emitInside) {
    loop("row", ir_.getInt64(0), rows(), 1, emitInside);
  }

  /// Whole vectors with a null mask, and then what is left under a mask.
  void forEachVector(llvm::function_ref<void(V column, V mask)> emitInside) {
    const V whole = ir_.CreateAnd(columns(), ir_.getInt64(-kLanes), "whole");
    loop("column", ir_.getInt64(0), whole, kLanes, [&](V column) { emitInside(column, nullptr); });
    loop("rest", whole, columns(), kLanes, [&](V column) {
      const V count = ir_.CreateTrunc(ir_.CreateSub(columns(), whole), ir_.getInt32Ty());
      const V lanes = ir_.CreateStepVector(llvm::FixedVectorType::get(ir_.getInt32Ty(), kLanes));
      emitInside(column, ir_.CreateICmpSLT(lanes, ir_.CreateVectorSplat(kLanes, count), "mask"));
    });
  }

  V variable(V initial, const char* name) {
    llvm::BasicBlock& entry = function_->getEntryBlock();
    const V slot =
        llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType(), nullptr, name);
    ir_.CreateStore(initial, slot);
    return slot;
  }

  /// Gives the function's name.
  std::string finish() {
    ir_.CreateRetVoid();
    return function_->getName().str();
  }

  const LoopBody& body_;
  llvm::IRBuilder<> ir_;

 private:
  llvm::Function* declare(llvm::Module& module) {
    auto* type = llvm::FunctionType::get(
        ir_.getVoidTy(), {ir_.getPtrTy(), ir_.getPtrTy(), ir_.getInt64Ty(), ir_.getInt64Ty()},
        false);
    auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                                            functionNameOf(body_), module);
    function->addFnAttr(llvm::Attribute::NoUnwind);
    unsigned index = 0;
    for (const char* argument : {"buffers", "strides", "rows", "columns"}) {
      function->getArg(index++)->setName(argument);
    }
    return function;
  }

  V loadEntry(llvm::Type* type, unsigned table, size_t index, const llvm::Twine& name) {
    return ir_.CreateLoad(type, ir_.CreateConstGEP1_64(type, function_->getArg(table), index),
                          name);
  }

  llvm::Function* function_;
  std::vector<V> bases_;
  std::vector<V> rowStrides_;
  std::vector<V> columnStrides_;
};

}  // namespace irscope
