#include "core/compiler/codegen/jit.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

#include <map>
#include <mutex>

#include "core/compiler/codegen/emit_llvm.h"
#include "core/compiler/support/error.h"

namespace irscope {
namespace {

void check(llvm::Error error) {
  if (error) fail("LLVM cannot compile a loop: ", llvm::toString(std::move(error)));
}

template <typename T>
T take(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

class Jit {
 public:
  Jit() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    jit_ = take(llvm::orc::LLJITBuilder().create());
  }

  LoopFunction compile(const LoopBody& body) {
    const std::scoped_lock lock(mutex_);
    LoopFunction& function = functions_[toString(body)];
    if (function != nullptr) return function;

    const std::string name = cat("loop", functions_.size());
    auto context = std::make_unique<llvm::LLVMContext>();
    auto module = std::make_unique<llvm::Module>(name, *context);
    module->setDataLayout(jit_->getDataLayout());
    emitLoopFunction(*module, name, body);
    check(jit_->addIRModule({std::move(module), std::move(context)}));
    return function = take(jit_->lookup(name)).toPtr<LoopFunction>();
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<llvm::orc::LLJIT> jit_;
  std::map<std::string, LoopFunction> functions_;
};

}  // namespace

LoopFunction compileLoop(const LoopBody& body) {
  // Never destroyed: a job may still be in this code while the process exits.
  static Jit& jit = *new Jit;
  return jit.compile(body);
}

}  // namespace irscope
