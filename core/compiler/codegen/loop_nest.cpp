#include "core/compiler/codegen/loop_nest.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/support/text.h"

namespace irscope {
namespace {

constexpr auto kOpNames = std::to_array<std::string_view>(
    {"load",          "constant",      "add",    "sub",  "mul",   "div",   "min",
     "max",           "neg",           "abs",    "sqrt", "floor", "ceil",  "round",
     "round_to_f16",  "round_to_bf16", "exp",    "log",  "tanh",  "erf",   "less",
     "less_or_equal", "equal",         "select", "sum",  "mean",  "least", "greatest"});
static_assert(kOpNames.size() == static_cast<size_t>(ScalarOp::ReduceMax) + 1);

constexpr auto kWalkNames =
    std::to_array<std::string_view>({"contiguous", "broadcast", "strided", "transposed"});

std::string_view nameOf(Walk walk) { return kWalkNames[static_cast<size_t>(walk)]; }

std::string element(const LoopBody& body, size_t index) {
  const Stream& stream = body.streams[index];
  return cat(nameOf(stream.walk), ' ', nameOf(stream.dtype), " buffer", index);
}

std::string expression(const LoopBody& body, const Instruction& instruction) {
  if (instruction.op == ScalarOp::Load) return element(body, instruction.operands[0]);
  if (instruction.op == ScalarOp::Constant) return exactText(instruction.constant);
  return cat(nameOf(instruction.op), '(',
             join(instruction.operands, ", ", [](size_t index) { return cat('t', index); }), ')');
}

Walk walkOf(const Access& access) {
  const int64_t stride = access.strides.back();
  if (stride == 0) return Walk::Broadcast;
  return stride == 1 ? Walk::Contiguous : Walk::Strided;
}

/// The terms that `value` needs, short of reductions and of what is behind a parked term.
std::vector<Term> termsBehind(const LoopBody& body, Term value, std::optional<Term> parked) {
  std::vector<bool> isNeeded(value + 1);
  isNeeded[value] = true;
  std::vector<Term> terms;
  for (Term term = value + 1; term-- > 0;) {
    const Instruction& instruction = body.instructions[term];
    if (!isNeeded[term] || isReduction(instruction.op)) continue;
    terms.push_back(term);
    if (instruction.op == ScalarOp::Load || term == parked) continue;
    for (const Term operand : instruction.operands) isNeeded[operand] = true;
  }
  std::ranges::reverse(terms);
  return terms;
}

/// FNV-1a, which unlike `std::hash` is the same in every build.
uint32_t hashOf(std::string_view text) {
  uint32_t hash = 2166136261;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619;
  return hash;
}

}  // namespace

std::string_view nameOf(ScalarOp op) { return kOpNames[static_cast<size_t>(op)]; }

LoopNest copyNest(Iteration iteration, DType dtype) {
  Walk read = walkOf(iteration.accesses[0]);
  Walk write = walkOf(iteration.accesses[1]);
  const Shape& strides = iteration.accesses[0].strides;
  const size_t rowLoop = strides.size() - 2;
  const size_t along = std::ranges::find(strides, 1) - strides.begin();
  if (write != Walk::Contiguous) {
    read = write = Walk::Strided;
  } else if (read == Walk::Strided && along <= rowLoop && iteration.extents[along] > 1) {
    read = Walk::Transposed;
    std::swap(iteration.extents[along], iteration.extents[rowLoop]);
    for (Access& access : iteration.accesses) {
      std::swap(access.strides[along], access.strides[rowLoop]);
    }
  }
  // Types of one width share their code.
  for (const DType bits : {DType::U8, DType::U16, DType::U32, DType::U64}) {
    if (bitWidth(bits) == bitWidth(dtype)) dtype = bits;
  }
  return {std::move(iteration), {{{dtype, read}, {dtype, write}}, {{ScalarOp::Load, {0}}}}};
}

std::vector<Sweep> sweepsOf(const LoopBody& body) {
  const bool hasRoom = !body.isResultReduced && body.streams.back().dtype == DType::F32;
  std::vector<Sweep> sweeps;
  std::optional<Term> parked;
  for (Term term = 0; term < body.instructions.size(); ++term) {
    if (!isReduction(body.instructions[term].op)) continue;
    const Term value = body.instructions[term].operands[0];
    const bool parks = hasRoom && !parked && body.instructions[value].op == ScalarOp::Exp;
    sweeps.push_back({termsBehind(body, value, parked), value, term, parked, parks});
    if (parks) parked = value;
  }
  sweeps.push_back({termsBehind(body, body.result, parked), body.result, std::nullopt, parked});
  return sweeps;
}

std::string exactText(float number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string toString(const LoopBody& body) {
  std::string text;
  if (body.reducedLoop != ReducedLoop::None) {
    text = cat("along ", body.reducedLoop == ReducedLoop::Rows ? "rows" : "columns",
               body.isResultReduced ? ", to one element\n" : "\n");
  }
  for (size_t i = 0; i < body.instructions.size(); ++i) {
    text += cat('t', i, " = ", expression(body, body.instructions[i]), '\n');
  }
  return cat(text, element(body, body.streams.size() - 1), " = t", body.result, '\n');
}

std::string functionNameOf(const LoopBody& body) {
  if (body.isCopy()) {
    return cat("copy", bitWidth(body.streams[0].dtype), '_', nameOf(body.streams[0].walk),
               body.streams[1].walk == Walk::Strided ? "_both" : "");
  }
  constexpr size_t kNamedOps = 4;
  std::vector<std::string_view> ops;
  for (const Instruction& instruction : body.instructions) {
    const std::string_view name = nameOf(instruction.op);
    const bool isNew = instruction.op > ScalarOp::Constant && std::ranges::count(ops, name) == 0;
    if (isNew && ops.size() < kNamedOps) ops.push_back(name);
  }
  std::array<char, 8> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), hashOf(toString(body)), 16).ptr;
  return cat(ops.empty() ? "convert" : join(ops, "_"), '_', std::string_view(digits.data(), end));
}

}  // namespace irscope
