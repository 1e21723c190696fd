#include "core/compiler/codegen/stages/code_module.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/compiler/ir/printer.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using namespace dumps;

constexpr std::string_view kOtherKernels = "other kernels";

/// Reads what LLVM's assembly printer writes: functions of labelled blocks.
class AssemblyReader {
 public:
  AssemblyReader(DumpBuilder& builder, const std::vector<std::string>& names)
      : builder_(builder), names_(names.begin(), names.end()) {}

  void read() {
    for (Cursor cursor(builder_.code()); !cursor.atEnd();) {
      const std::string_view line = trim(cursor.takeLine());
      if (line.empty()) continue;
      const std::string_view label = line.substr(0, line.find(':'));
      if (names_.contains(label)) {
        openFunction(label, line);
      } else if (function_ != nullptr) {
        readInFunction(line, label);
      }
      builder_.include(line);
    }
  }

 private:
  void openFunction(std::string_view name, std::string_view line) {
    function_ = &builder_.create(Role::Function, "function", line);
    function_->name = name;
    firstLine_ = line;
    fallsThrough_ = false;
    builder_.openRegion("body", true);
  }

  void readInFunction(std::string_view line, std::string_view label) {
    if (line.starts_with(".Lfunc_end")) {
      builder_.closeRegion(*function_);
      builder_.place(*function_);
      builder_.define(*std::exchange(function_, nullptr), builder_.understoodFrom(firstLine_));
    } else if (line.starts_with(".LBB") || contains(label, "%bb.")) {
      if (label.find('%') != kNowhere) label = after(label, "%");
      if (std::exchange(fallsThrough_, true)) builder_.addSuccessor(label);
      builder_.openBlock(label);
    } else if (!startsWithAny(line, {".", "#", "//"})) {
      readInstruction(line);
    }
  }

  void readInstruction(std::string_view line) {
    const std::string_view mnemonic = line.substr(0, line.find_first_of(" \t"));
    Node& node = builder_.create(Role::Op, mnemonic, line);
    node.attributes.set("syntax", std::string(trim(before(line.substr(mnemonic.size()), " # "))));
    builder_.place(node);
    builder_.define(node, line);
    if (const size_t at = line.find(".LBB"); at != kNowhere) {
      builder_.addSuccessor(line.substr(at, line.find_first_of(" \t", at) - at));
    }
    fallsThrough_ = !isAnyOf(mnemonic, {"jmp", "b", "ret", "retq"});
  }

  DumpBuilder& builder_;
  std::set<std::string_view> names_;
  Node* function_ = nullptr;
  std::string_view firstLine_;
  bool fallsThrough_ = false;
};

std::string usersOf(const KernelModule& loops, const KernelModule::Code& code) {
  constexpr size_t kListed = 3;
  std::vector<NodeId> kernels = code.kernels;
  kernels.erase(std::ranges::unique(kernels).begin(), kernels.end());

  const auto name = [&](NodeId id) { return oneLine(loops.module->node(id).name); };
  return "Run by " + listed(kernels, kListed, name);
}

/// The kernels that run no loop of ours.
std::vector<const Node*> kernelsWithoutCode(const KernelModule& loops) {
  std::vector<const Node*> kernels;
  for (const NodeId id : loops.module->entry()->body().nodes) {
    const Node& node = loops.module->node(id);
    const std::string implementation = node.attributes.text("implementation");
    if (!implementation.empty() && implementation != "LLVM") kernels.push_back(&node);
  }
  return kernels;
}

/// Gives each of the last lines of the text a node, so that every kernel leads somewhere.
void addLines(DumpBuilder& builder, const Excerpt& excerpt, const std::vector<const Node*>& kernels,
              CodeModule& code) {
  size_t index = excerpt.lineCount() - kernels.size();
  const std::string_view title = trim(excerpt.codeLine(index - 1));
  Node& function = builder.create(Role::Function, "comment", title);
  function.name = kOtherKernels;
  builder.openRegion("body", true);
  for (const Node* kernel : kernels) {
    const std::string_view line = trim(excerpt.codeLine(index++));
    Node& node = builder.create(Role::Structure, kernel->op, line);
    node.name = kernel->name;
    node.attributes.set("implementation", kernel->attributes.text("implementation"));
    builder.place(node);
    builder.define(node, line);
    code.codeOf[kernel->id] = node.id;
    code.loopsOf[node.id] = kernel->id;
  }
  builder.closeRegion(function);
  builder.place(function);
  builder.define(function, builder.understoodFrom(title));
}

}  // namespace

CodeModule makeCodeModule(std::string text, CodeSyntax syntax, const KernelModule& loops,
                          const std::vector<std::string>& names) {
  const bool isLlvm = syntax == CodeSyntax::Llvm;
  const std::string_view comment = isLlvm ? "; " : "# ";
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t at =
        text.find(isLlvm ? cat("\ndefine void @", names[i], '(') : cat('\n', names[i], ':'));
    if (at != kNowhere) text.insert(at, cat('\n', comment, usersOf(loops, loops.code[i])));
  }
  const std::vector<const Node*> others = kernelsWithoutCode(loops);
  if (!others.empty()) text += cat('\n', comment, "These kernels do not go through LLVM:\n");
  for (const Node* kernel : others) {
    text += cat(comment, "  ", oneLine(kernel->name), ": ", kernel->op, " (",
                kernel->attributes.text("implementation"), ")\n");
  }

  CodeModule code;
  Excerpt excerpt;
  excerpt.append(text, 1, "");
  DumpBuilder builder(excerpt, Format::Llvm, Progress::none());
  if (isLlvm) {
    readLlvm(builder);
  } else {
    AssemblyReader(builder, names).read();
  }
  if (!others.empty()) addLines(builder, excerpt, others, code);
  const ParsedDump parsed = builder.finish(names.empty() ? "" : names.front());
  code.module = parsed.module;
  code.listing = parsed.listing;

  for (size_t i = 0; i < names.size(); ++i) {
    const Node* function = code.module->function(names[i]);
    if (function == nullptr || function->body().nodes.empty()) continue;
    const KernelModule::Code& users = loops.code[i];
    code.loopsOf[function->id] = users.nests.front();
    for (size_t user = 0; user < users.nests.size(); ++user) {
      code.codeOf[users.nests[user]] = function->body().nodes.front();
      code.codeOf.try_emplace(users.kernels[user], function->body().nodes.front());
    }
  }
  return code;
}

}  // namespace irscope
