#include "tests/support/corpus_inputs.h"

namespace irscope::test {

void suitInputs(const QString& name, PipelineOptions& options,
                std::map<std::string, Tensor>& inputs) {
  if (name == "silero_vad.onnx") {
    options.pins.shapes = {{"input", {1, 512}}, {"state", {2, 1, 128}}};
    inputs["sr"] = Tensor::ofInts({16000}).reshaped({});
  } else if (name == "gpt2_past.onnx") {
    options.pins.dims = {{"seq_len", 5}};  // It has 8 positions.
  } else if (name == "tiny_llama_fp16/model.onnx") {
    options.pins.dims = {
        {"sequence_length", 1}, {"past_sequence_length", 7}, {"total_sequence_length", 8}};
  } else if (name == "attention_loop_opset24.onnx") {
    for (const char* input : {"unsqueeze_4", "unsqueeze_5", "unsqueeze_6"}) {
      options.pins.shapes[input] = {1, 16, 12, 80};
    }
    inputs["c_lifted_tensor_0"] = Tensor::ofInts({0}).reshaped({1});
    inputs["cat_2"] = Tensor::ofInts({0, 4, 12}).reshaped({3});
  }
}

}  // namespace irscope::test
