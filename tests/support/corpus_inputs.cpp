#include "tests/support/corpus_inputs.h"

namespace irscope::test {
namespace {

/// Dark strokes on white. On noise, a text detector gives nothing but the rounding of its Sigmoid.
Tensor lineOfStrokes(const Shape& shape, float dark, float light) {
  Tensor image(DType::F32, shape);
  for (int64_t i = 0; float& pixel : image.mutableAs<float>()) {
    const int64_t y = i / shape[3] % shape[2] - 24;
    const int64_t x = i++ % shape[3] - 16;
    const bool inLetter = y >= 0 && y < 16 && x >= 0 && x < 96 && x % 12 < 9;
    pixel = inLetter && (x % 12 < 2 || y % 7 < 2) ? dark : light;
  }
  return image;
}

}  // namespace

void suitInputs(const QString& name, PipelineOptions& options,
                std::map<std::string, Tensor>& inputs) {
  if (name == "silero_vad.onnx") {
    options.pins.shapes = {{"input", {1, 512}}, {"state", {2, 1, 128}}};
    inputs["sr"] = Tensor::ofInts({16000}).reshaped({});
  } else if (name == "ppocr_v3_det.onnx") {
    inputs["x"] = lineOfStrokes({1, 3, 64, 128}, -2, 2);
  } else if (name == "yolox_nano.onnx") {
    // It takes pixels as they are, and so does the next: standard normal input is a black picture.
    inputs["images"] = lineOfStrokes({1, 3, 416, 416}, 30, 200);
  } else if (name == "yunet_n_dynamic.onnx") {
    inputs["input"] = lineOfStrokes({1, 3, 64, 128}, 30, 200);
  } else if (name == "micro_kws_qoperator.onnx") {
    // On noise it is certain of one word, and ONNX Runtime's QLinearSoftmax then wraps round.
    inputs["serving_default_input:0"] = Tensor(DType::F32, {1, 1960});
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
