#include "core/runtime/reference/control_flow.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

const Tensor& tensorOf(const Datum& datum, std::string_view what) {
  if (!datum.tensor) fail(what, " is not a tensor of numbers");
  return datum.tensor;
}

const Tensor& scalarOf(const Datum& datum, std::string_view what) {
  if (tensorOf(datum, what).size() != 1)
    fail(what, " is ", toString(datum.tensor.shape()), ", but must hold one value");
  return datum.tensor;
}

bool isTrue(const Datum& condition) { return scalarOf(condition, "its condition").at(0) != 0; }

class ControlFlow {
 public:
  ControlFlow(const Module& module, const Node& op, std::span<const Datum> operands,
              const BlockRunner& run)
      : module_(module), op_(op), operands_(operands), run_(run) {}

  std::vector<Datum> runIf() const {
    if (operands_.empty()) fail("it has no condition");
    return run_(region(isTrue(operands_[0]) ? "then_branch" : "else_branch", 0), {});
  }

  std::vector<Datum> runLoop() const {
    if (operands_.size() < 2) fail("it lacks its trip count or its condition");
    const Block& body = region("body", operands_.size());
    const size_t carried = operands_.size() - 1;  // the condition too
    Slices slices = slicesAfter(body, carried);
    const int64_t trips =
        op_.operand(0) ? scalarOf(operands_[0], "its trip count").toInts()[0] : INT64_MAX;
    std::vector<Datum> state(operands_.begin(), operands_.end());
    if (!op_.operand(1)) state[1] = {Tensor::scalar(DType::Bool, 1)};
    // ONNX Runtime, like the exporters, heeds the body's condition even if the loop has none.
    for (int64_t trip = 0; trip < trips && isTrue(state[1]); ++trip) {
      state[0] = {Tensor::ofInts({trip}).reshaped({})};
      iterate(body, state, std::span(state).subspan(1), slices);
    }
    state.erase(state.begin(), state.begin() + 2);
    for (size_t i = 0; i < slices.size(); ++i)
      state.push_back({stack(slices[i], module_.resultsOf(body)[carried + i], 0)});
    return state;
  }

  std::vector<Datum> runScan() const {
    const int64_t scanned = op_.attributes.integer("num_scan_inputs");
    if (scanned < 1 || scanned > std::ssize(operands_)) fail("its num_scan_inputs is ", scanned);
    const Block& body = region("body", operands_.size());
    const size_t carried = operands_.size() - scanned;
    Slices slices = slicesAfter(body, carried);

    std::vector<size_t> axes;
    int64_t length = 0;
    for (int64_t i = 0; i < scanned; ++i) {
      const Tensor& input = tensorOf(operands_[carried + i], "a scanned input");
      axes.push_back(normalizeAxis(entry("scan_input_axes", i), input.rank()));
      const int64_t own = input.shape()[axes[i]];
      if (i > 0 && own != length) fail("the lengths of its inputs differ: ", length, " and ", own);
      length = own;
    }
    std::vector<Datum> state(operands_.begin(), operands_.end());
    for (int64_t step = 0; step < length; ++step) {
      for (int64_t i = 0; i < scanned; ++i) {
        const int64_t at = entry("scan_input_directions", i) != 0 ? length - 1 - step : step;
        const Tensor slice = take(operands_[carried + i].tensor, axes[i], {&at, 1});
        Shape shape = slice.shape();
        shape.erase(shape.begin() + axes[i]);
        state[carried + i] = {slice.reshaped(shape)};
      }
      iterate(body, state, std::span(state).first(carried), slices);
    }
    state.resize(carried);
    for (size_t i = 0; i < slices.size(); ++i) {
      if (entry("scan_output_directions", i) != 0) std::ranges::reverse(slices[i]);
      state.push_back(
          {stack(slices[i], module_.resultsOf(body)[carried + i], entry("scan_output_axes", i))});
    }
    return state;
  }

 private:
  /// For each result that is stacked, what the iterations gave.
  using Slices = std::vector<std::vector<Tensor>>;

  const Block& region(std::string_view name, size_t arguments) const {
    const auto found = std::ranges::find(op_.regions, name, &Region::name);
    if (found == op_.regions.end()) fail("it has no ", name);
    if (found->blocks.front().arguments.size() != arguments)
      fail("its ", name, " does not match its operands");
    return found->blocks.front();
  }

  int64_t entry(std::string_view attribute, size_t index) const {
    const auto entries = op_.attributes.integers(attribute);
    return index < entries.size() ? entries[index] : 0;
  }

  Slices slicesAfter(const Block& body, size_t carried) const {
    const size_t yielded = module_.resultsOf(body).size();
    if (yielded < carried) fail("its body yields fewer values than it carries");
    return Slices(yielded - carried);
  }

  void iterate(const Block& body, std::span<const Datum> arguments, std::span<Datum> carried,
               Slices& slices) const {
    std::vector<Datum> yielded = run_(body, arguments);
    std::move(yielded.begin(), yielded.begin() + carried.size(), carried.begin());
    for (size_t i = 0; i < slices.size(); ++i)
      slices[i].push_back(tensorOf(yielded[carried.size() + i], "a scanned output"));
  }

  /// What no iteration at all gives. A size that only a run could tell is 0, as in ONNX Runtime.
  Tensor emptyStack(Value yielded, int64_t axis) const {
    const Result& result = module_.producer(yielded).results[yielded.index];
    const Type& type = result.declared ? *result.declared : result.type;
    if (!isNumeric(type.dtype)) throw Unsupported("a loop that never runs");
    Shape shape;
    for (const Dim dim : type.dims.value_or(Dims{}))
      shape.push_back(dim.isStatic() ? dim.value() : 0);
    shape.insert(shape.begin() + normalizeAxis(axis, shape.size() + 1), 0);
    return {type.dtype, shape};
  }

  Tensor stack(const std::vector<Tensor>& slices, Value yielded, int64_t axis) const {
    if (slices.empty()) return emptyStack(yielded, axis);
    return joinAlong(slices, axis, Joint::NewAxis);
  }

  const Module& module_;
  const Node& op_;
  std::span<const Datum> operands_;
  const BlockRunner& run_;
};

}  // namespace

std::vector<Datum> runControlFlow(const Module& module, const Node& op,
                                  std::span<const Datum> operands, const BlockRunner& run) {
  const ControlFlow flow(module, op, operands, run);
  return op.is("If") ? flow.runIf() : op.is("Loop") ? flow.runLoop() : flow.runScan();
}

}  // namespace irscope
