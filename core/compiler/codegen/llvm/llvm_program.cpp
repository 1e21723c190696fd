#include "core/compiler/codegen/llvm/llvm_program.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

#include "core/compiler/codegen/llvm/emit_llvm.h"
#include "core/support/error.h"

namespace irscope {
namespace {

std::unique_ptr<llvm::TargetMachine> makeHostMachine() {
  static const std::string features = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return join(llvm::sys::getHostCPUFeatures(), ",", [](const auto& feature) {
      return cat(feature.getValue() ? '+' : '-', feature.getKey().str());
    });
  }();
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string reason;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, reason);
  if (target == nullptr) fail("LLVM cannot generate code for this machine: ", reason);
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, llvm::sys::getHostCPUName(), features, options, llvm::Reloc::PIC_));
}

/// One a thread: it is slow to set up, and not safe to share.
llvm::TargetMachine& hostMachine() {
  thread_local const std::unique_ptr<llvm::TargetMachine> machine = makeHostMachine();
  return *machine;
}

/// Not by `PassBuilder`, which would link in every pass that LLVM has.
llvm::Pass* createPass(std::string_view name) {
  if (name == "mem2reg") return llvm::createPromoteMemoryToRegisterPass();
  if (name == "instsimplify") return llvm::createInstSimplifyLegacyPass();
  if (name == "early-cse") return llvm::createEarlyCSEPass();
  if (name == "licm") return llvm::createLICMPass();
  if (name == "simplifycfg") return llvm::createCFGSimplificationPass();
  fail("there is no LLVM pass '", name, '\'');
}

std::string generateCode(llvm::Module& module, llvm::CodeGenFileType type) {
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  {
    llvm::legacy::PassManager passes;
    if (hostMachine().addPassesToEmitFile(passes, stream, nullptr, type)) {
      fail("LLVM cannot generate code for this machine");
    }
    passes.run(module);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace

struct LlvmProgram::State {
  llvm::LLVMContext context;
  llvm::Module module{"kernels", context};
};

LlvmProgram::LlvmProgram(std::span<const LoopBody> bodies) : state_(std::make_unique<State>()) {
  llvm::Module& module = state_->module;
  module.setTargetTriple(hostMachine().getTargetTriple());
  module.setDataLayout(hostMachine().createDataLayout());
  for (const LoopBody& body : bodies) {
    names_.push_back(emitLoopFunction(module, body));
  }
}

LlvmProgram::~LlvmProgram() = default;

void LlvmProgram::run(const LlvmPass& pass) {
  llvm::legacy::PassManager passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(hostMachine().getTargetIRAnalysis()));
  passes.add(createPass(pass.name));
  passes.run(state_->module);
}

std::string LlvmProgram::text() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  state_->module.print(stream, nullptr);
  return text;
}

std::string LlvmProgram::assembly() {
  return generateCode(state_->module, llvm::CodeGenFileType::AssemblyFile);
}

std::string LlvmProgram::objectFile() {
  return generateCode(state_->module, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace irscope
