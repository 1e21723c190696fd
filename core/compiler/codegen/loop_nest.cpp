#include "core/compiler/codegen/loop_nest.h"

#include <array>
#include <charconv>

#include "core/compiler/support/text.h"

namespace irscope {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {"load", "constant", "add",  "sub",           "mul",   "div",   "min",           "max",
     "neg",  "abs",      "sqrt", "floor",         "ceil",  "round", "round_to_half", "exp",
     "tanh", "erf",      "less", "less_or_equal", "equal", "select"});
static_assert(kNames.size() == static_cast<size_t>(ScalarOp::Select) + 1);

/// With as many digits as tell it from its neighbours.
std::string exactText(float number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string element(const LoopBody& body, size_t index) {
  const Stream& stream = body.streams[index];
  return cat(nameOf(stream.dtype), " buffer", index, stream.isBroadcast ? "[0]" : "[i]");
}

std::string expression(const LoopBody& body, const Instruction& instruction) {
  if (instruction.op == ScalarOp::Load) return element(body, instruction.operands[0]);
  if (instruction.op == ScalarOp::Constant) return exactText(instruction.constant);
  return cat(kNames[static_cast<size_t>(instruction.op)], '(',
             join(instruction.operands, ", ", [](size_t index) { return cat('t', index); }), ')');
}

}  // namespace

std::string toString(const LoopBody& body) {
  std::string text;
  for (size_t i = 0; i < body.instructions.size(); ++i) {
    text += cat('t', i, " = ", expression(body, body.instructions[i]), '\n');
  }
  return cat(text, element(body, body.streams.size() - 1), " = t", body.result, '\n');
}

}  // namespace irscope
