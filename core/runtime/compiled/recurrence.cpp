#include "core/runtime/compiled/recurrence.h"

#include <omp.h>

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/runtime/compiled/dnnl_calls.h"

namespace irscope {
namespace {

/// One direction of a layer. It has all its memory to itself, so that two can run at once.
class Direction {
 public:
  Direction(const KernelPlan& plan, const Kernel& kernel, int64_t index)
      : plan_(plan),
        kernel_(kernel),
        index_(index),
        input_(plan.buffers[kernel.inputs[0]].shape),
        hidden_(plan.buffers[kernel.inputs[2]].shape[2]),
        isLstm_(kernel.op->is("LSTM")) {
    const Desc state = plain({1, 1, input_[1], hidden_});
    const Desc history = plain({input_[0], input_[1], hidden_});
    const Tensor bias = biases();
    const dnnl::primitive_desc description = describe(state, history, plain(bias.shape()));
    name = description.impl_info_str();
    primitive_ = dnnl::primitive(description);
    for (const auto& [argument, place] :
         {std::pair(DNNL_ARG_WEIGHTS_LAYER, 1), std::pair(DNNL_ARG_WEIGHTS_ITER, 2)}) {
      const Tensor own =
          transpose(byGate(place, {gates(), hidden_, plan.buffers[kernel.inputs[place]].shape[2]}),
                    {2, 0, 1});
      const Shape& shape = own.shape();
      arguments_[argument] = packed(own, plain({1, 1, shape[0], shape[1], shape[2]}),
                                    description.query_md(dnnl::query::exec_arg_md, argument))
                                 ->memory;
    }
    for (const int argument :
         {DNNL_ARG_SRC_ITER, DNNL_ARG_DST_ITER, DNNL_ARG_SRC_ITER_C, DNNL_ARG_DST_ITER_C})
      if (isLstm_ || argument == DNNL_ARG_SRC_ITER || argument == DNNL_ARG_DST_ITER)
        arguments_[argument] = {state, cpuEngine()};
    arguments_[DNNL_ARG_SRC_LAYER] = {plain(input_), cpuEngine(), DNNL_MEMORY_NONE};
    arguments_[DNNL_ARG_DST_LAYER] = {history, cpuEngine()};
    arguments_[DNNL_ARG_SCRATCHPAD] = {description.scratchpad_desc(), cpuEngine()};
    arguments_[DNNL_ARG_BIAS] = {plain(bias.shape()), cpuEngine()};
    std::copy_n(bias.bytes(), bias.byteSize(), bytesOf(DNNL_ARG_BIAS));
  }

  void run(Addresses addresses, int64_t directions) const {
    const auto at = [&](const std::vector<BufferId>& buffers, size_t place) {
      return place < buffers.size() && buffers[place] != kNoBuffer
                 ? addresses[buffers[place]] + index_ * stateBytes()
                 : nullptr;
    };
    for (const auto& [argument, place] :
         {std::pair(DNNL_ARG_SRC_ITER, 5), std::pair(DNNL_ARG_SRC_ITER_C, 6)}) {
      if (!arguments_.contains(argument)) continue;
      std::fill_n(bytesOf(argument), stateBytes(), std::byte());
      if (const std::byte* first = at(kernel_.inputs, place))
        std::copy_n(first, stateBytes(), bytesOf(argument));
    }
    arguments_.at(DNNL_ARG_SRC_LAYER).set_data_handle(addresses[kernel_.inputs[0]]);
    primitive_.execute(stream_, arguments_);
    if (std::byte* history = at(kernel_.outputs, 0))
      for (int64_t step = 0; step < input_[0]; ++step)
        std::copy_n(bytesOf(DNNL_ARG_DST_LAYER) + step * stateBytes(), stateBytes(),
                    history + step * directions * stateBytes());
    for (const auto& [argument, place] :
         {std::pair(DNNL_ARG_DST_ITER, 1), std::pair(DNNL_ARG_DST_ITER_C, 2)})
      if (std::byte* last = at(kernel_.outputs, place); last && arguments_.contains(argument))
        std::copy_n(bytesOf(argument), stateBytes(), last);
  }

  std::string name;

 private:
  static Desc plain(const Shape& shape) { return dense(shape, MemoryLayout::RowMajor); }
  int64_t gates() const { return isLstm_ ? 4 : 3; }
  int64_t stateBytes() const { return input_[1] * hidden_ * 4; }
  bool resetsAfter() const {
    return !isLstm_ && kernel_.op->attributes.integer("linear_before_reset") != 0;
  }
  std::byte* bytesOf(int argument) const {
    return static_cast<std::byte*>(arguments_.at(argument).get_data_handle());
  }

  /// ONNX orders an LSTM's gates input, output, forget, cell; oneDNN has the output last.
  Tensor byGate(size_t place, const Shape& shape, size_t axis = 0) const {
    const Tensor all = plan_.buffers[plan_.baseOf(kernel_.inputs[place])].constant.reshaped(
        plan_.buffers[kernel_.inputs[place]].shape);
    return take(take(all, 0, {&index_, 1}).reshaped(shape), axis,
                isLstm_ ? Shape{0, 2, 3, 1} : Shape{0, 1, 2});
  }

  /// ONNX's two biases as one; but a GRU that resets afterwards keeps the last of the second apart.
  Tensor biases() const {
    const int64_t width = gates() * hidden_;
    Tensor sums(DType::F32, {1, 1, resetsAfter() ? 4 : gates(), hidden_});
    if (kernel_.inputs.size() < 4 || kernel_.inputs[3] == kNoBuffer) return sums;
    const Tensor both = byGate(3, {2, gates(), hidden_}, 1);
    for (int64_t i = 0; i < 2 * width; ++i)
      sums.mutableAs<float>()[i % width +
                              (resetsAfter() && i >= width + 2 * hidden_ ? hidden_ : 0)] +=
          both.as<float>()[i];
    return sums;
  }

  dnnl::primitive_desc describe(const Desc& state, const Desc& history, const Desc& bias) const {
    const auto way = index_ == 1 || kernel_.op->attributes.text("direction") == "reverse"
                         ? dnnl::rnn_direction::unidirectional_right2left
                         : dnnl::rnn_direction::unidirectional_left2right;
    const Desc weights = anyOrder({1, 1, input_[2], gates(), hidden_});
    const Desc recurrence = anyOrder({1, 1, hidden_, gates(), hidden_});
    if (isLstm_)
      return dnnl::lstm_forward::primitive_desc(cpuEngine(), kInference, way, plain(input_), state,
                                                state, weights, recurrence, bias, history, state,
                                                state, sharedScratchpad());
    if (resetsAfter())
      return dnnl::lbr_gru_forward::primitive_desc(cpuEngine(), kInference, way, plain(input_),
                                                   state, weights, recurrence, bias, history, state,
                                                   sharedScratchpad());
    return dnnl::gru_forward::primitive_desc(cpuEngine(), kInference, way, plain(input_), state,
                                             weights, recurrence, bias, history, state,
                                             sharedScratchpad());
  }

  const KernelPlan& plan_;
  const Kernel& kernel_;
  int64_t index_;
  Shape input_;
  int64_t hidden_;
  bool isLstm_;
  dnnl::stream stream_{cpuEngine()};
  dnnl::primitive primitive_;
  std::unordered_map<int, dnnl::memory> arguments_;
};

}  // namespace

Runnable prepareRecurrence(const KernelPlan& plan, const Kernel& kernel) {
  const int64_t count = plan.buffers[kernel.inputs[1]].shape[0];
  // A step is too short to share, so two directions take a thread each.
  const ThreadLimit limit(count > 1 ? 1 : omp_get_max_threads());
  std::vector<Direction> directions;
  directions.reserve(count);
  for (int64_t index = 0; index < count; ++index) directions.emplace_back(plan, kernel, index);
  return {directions[0].name, [directions, count](Addresses addresses) {
            if (count == 1) return directions[0].run(addresses, 1);
#pragma omp parallel for
            for (int64_t index = 0; index < count; ++index) directions[index].run(addresses, count);
          }};
}

}  // namespace irscope
