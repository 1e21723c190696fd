#include "app/cli/run_options.h"

#include <algorithm>
#include <iostream>

#include "core/compiler/codegen/schedule.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
#include "core/compiler/timeline/open.h"
#include "core/runtime/inputs.h"
#include "core/runtime/tensor_files.h"

namespace irscope::cli {
namespace {

struct Assignment {
  std::string name;
  std::string path;
};

Assignment parseAssignment(const std::string& text) {
  const size_t split = text.find('=');
  if (split == std::string::npos) fail("--input takes NAME=FILE, not '", text, '\'');
  return {text.substr(0, split), text.substr(split + 1)};
}

}  // namespace

void RunOptions::declare(Flags& flags) {
  flags.add("--inputs", archive_, "The inputs by name: a .npz, or a folder of .npy or .pb files");
  flags.add("--input", assignments_, "NAME=FILE: one input, from a .npy or .pb file; repeatable");
  flags.add("--seed", seed_, 0, "Seeds the inputs that are not given (default 0)");
  flags.add("--engine", engine_, "compiled (the default), reference or ort");
  flags.add("--threads", threads_, 1, "How many threads to use (default: one a core)");
}

int RunOptions::threads() const {
  constexpr int64_t kMostThreads = 512;
  if (threads_ > kMostThreads) fail("--threads takes at most ", kMostThreads);
  return static_cast<int>(threads_.value_or(0));
}

NamedTensors RunOptions::readInputs(const Module& module) const {
  NamedTensors tensors;
  if (!archive_.empty()) {
    tensors = withModelNames(readTensors(archive_), module);
    const Schedule schedule = scheduleOf(module, FusedGroups::Keep);
    // A lone array has no name of its own, and a folder of test data holds the outputs too.
    if (archive_.ends_with(".npy") && schedule.inputs.size() == 1) {
      tensors = {{schedule.inputs[0].name, tensors.begin()->second}};
    }
    NamedTensors withoutOutputs = tensors;
    for (const NamedValue& output : schedule.outputs) {
      if (module.producer(output.value).role != Role::Argument) withoutOutputs.erase(output.name);
    }
    if (!withoutOutputs.empty()) tensors = withoutOutputs;
  }
  for (const std::string& text : assignments_) {
    const Assignment assignment = parseAssignment(text);
    tensors[assignment.name] = readTensor(assignment.path);
  }
  return tensors;
}

bool RunOptions::reads(const std::string& path) const {
  return isSameFile(path, archive_) ||
         std::ranges::any_of(assignments_, [&](const std::string& text) {
           return isSameFile(path, parseAssignment(text).path);
         });
}

TimelinePtr openModel(const std::string& path, const PipelineOptions& options) {
  TimelinePtr timeline = openTimeline({path}, options);
  if (!timeline->isModel()) fail(path, ": this is a dump, and only an ONNX model can be run");
  return timeline;
}

void printCaveats(const std::map<std::string, int64_t>& assumedDims,
                  const std::vector<std::string>& delegated) {
  if (!assumedDims.empty()) {
    std::cout << "Inputs were generated with " << describeDims(assumedDims)
              << "; --dim sets other sizes.\n";
  }
  if (!delegated.empty())
    std::cout << "Delegated to ONNX Runtime: " << join(delegated, ", ") << ".\n";
}

}  // namespace irscope::cli
