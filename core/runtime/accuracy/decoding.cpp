#include "core/runtime/accuracy/decoding.h"

#include <algorithm>
#include <array>

#include "core/compiler/ir/schedule.h"
#include "core/compiler/ops/indexing.h"
#include "core/runtime/accuracy/score.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// "present.0.key" for "past_key_values.0.key", and "present_0" for "past_0"; empty for other
/// inputs.
std::string presentOf(std::string_view input) {
  for (const std::string_view past : {"past_key_values", "past"})
    if (input.starts_with(past)) return cat("present", input.substr(past.size()));
  return {};
}

class Decoder {
 public:
  Decoder(Engine& engine, NamedTensors prompt) : engine_(engine), inputs_(std::move(prompt)) {}

  /// The logits of the last position.
  Tensor step(const Progress& progress) {
    engine_.run(inputs_, progress);
    NamedTensors outputs;
    for (auto& [name, tensor] : engine_.outputs()) outputs[name] = std::move(tensor);
    for (auto& [name, tensor] : inputs_)
      if (const std::string present = presentOf(name); !present.empty())
        tensor = outputs.at(present);
    const Tensor logits = outputs.at("logits").castTo(DType::F32);
    const int64_t count = logits.shape().back();
    return Tensor(DType::F32, {count}, logits.as<float>().last(count).data(), nullptr).clone();
  }

  void append(int64_t token) {
    for (auto& [name, tensor] : inputs_) {
      const auto single = [&](int64_t value) {
        return Tensor::fromInts(tensor.dtype(), {1, 1}, std::array{value});
      };
      if (name == "input_ids") tensor = single(token);
      if (name == "position_ids") tensor = single(tensor.toInts().back() + 1);
      if (name == "attention_mask") tensor = joinAlong({tensor, single(1)}, 1);
    }
  }

 private:
  Engine& engine_;
  NamedTensors inputs_;
};

int64_t likeliestOf(const Tensor& logits) {
  return std::ranges::max_element(logits.as<float>()) - logits.as<float>().begin();
}

}  // namespace

std::string describe(const Decoding& decoding) {
  if (!decoding.part())
    return cat("From ", decoding.sample, ", both write the same ",
               counted(std::ssize(decoding.tokens), "token"), '.');
  return cat("From ", decoding.sample, ", the tokens first part at step ",
             decoding.tokens.size() - 1, ": ", decoding.tokens.back(), " where the reference has ",
             decoding.referenceTokens.back(), '.');
}

bool isDecoder(const Module& model) {
  const Schedule schedule = scheduleOf(model, FusedGroups::Keep);
  const auto gives = [&](const std::string& name) {
    return std::ranges::count(schedule.outputs, name, &NamedValue::name) > 0;
  };
  int64_t pasts = 0;
  for (const auto& [name, value] : schedule.inputs) {
    if (gives(presentOf(name)))
      ++pasts;
    else if (name != "input_ids" && name != "attention_mask" && name != "position_ids")
      return false;
  }
  return pasts > 0 && gives("logits") &&
         std::ranges::count(schedule.inputs, "input_ids", &NamedValue::name) > 0;
}

Decoding decodeBoth(Engine& model, Engine& reference, const NamedTensors& prompt,
                    const NamedTensors& referencePrompt, int64_t steps, const Progress& progress) {
  const Tensor ids = requireInput(prompt, "input_ids");
  if (ids.rank() != 2 || ids.shape()[0] != 1 || ids.size() == 0)
    fail("decoding takes one prompt at a time, not ", typeText(ids));
  Decoder ours(model, prompt);
  Decoder theirs(reference, referencePrompt);
  Decoding decoding;
  while (std::ssize(decoding.tokens) < steps && !decoding.part()) {
    const Tensor got = ours.step(progress);
    const Tensor wanted = theirs.step(progress);
    Score score;
    score.add({{"logits", got}}, {{"logits", wanted}}, false);
    decoding.errors.push_back(score.relativeError());
    ours.append(decoding.tokens.emplace_back(likeliestOf(got)));
    theirs.append(decoding.referenceTokens.emplace_back(likeliestOf(wanted)));
  }
  return decoding;
}

}  // namespace irscope
