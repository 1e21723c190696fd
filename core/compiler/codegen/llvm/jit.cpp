#include "core/compiler/codegen/llvm/jit.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <map>
#include <mutex>

#include "core/compiler/codegen/llvm/llvm_program.h"
#include "core/support/error.h"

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
  LoopFunction compile(const LoopBody& body) {
    Entry& entry = entryFor(body);
    const std::scoped_lock lock(entry.mutex);
    if (entry.function != nullptr) return entry.function;
    LlvmProgram program({&body, 1});
    for (const LlvmPass& pass : kLlvmPasses) program.run(pass);
    return entry.function = load(program.objectFile(), program.functionNames()[0]);
  }

 private:
  struct Entry {
    std::mutex mutex;
    LoopFunction function = nullptr;
  };

  Entry& entryFor(const LoopBody& body) {
    const std::scoped_lock lock(mutex_);
    return entries_[toString(body)];
  }

  LoopFunction load(const std::string& object, const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (!jit_) jit_ = take(llvm::orc::LLJITBuilder().create());
    // A library each, as two bodies may hash to one name.
    auto library = jit_->createJITDylib(cat("loop", libraries_++));
    check(library.takeError());
    check(jit_->addObjectFile(*library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    return take(jit_->lookup(*library, name)).toPtr<LoopFunction>();
  }

  std::mutex mutex_;
  std::unique_ptr<llvm::orc::LLJIT> jit_;
  size_t libraries_ = 0;
  std::map<std::string, Entry> entries_;
};

}  // namespace

LoopFunction compileLoop(const LoopBody& body) {
  // Never destroyed: a job may still be in this code while the process exits.
  static Jit& jit = *new Jit;
  return jit.compile(body);
}

}  // namespace irscope
