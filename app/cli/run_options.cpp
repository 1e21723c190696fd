#include "app/cli/run_options.h"

#include <algorithm>
#include <iostream>

#include "core/platform/files.h"
#include "core/runtime/formats/number_lists.h"
#include "core/runtime/inputs/inputs.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

std::vector<double> numbersOf(std::string_view flag, const std::string& text) {
  std::vector<double> numbers = parseNumbers(text);
  if (numbers.empty()) fail(flag, " takes one number, or one for each channel, not '", text, '\'');
  return numbers;
}

}  // namespace

void RunOptions::declareInputs(Flags& flags) {
  flags.add(
      "--inputs", archive_,
      "The inputs: a .npz, a folder of .npy, .pb or raw files, Polygraphy's JSON, or an image");
  flags.add("--input", assignments_,
            "NAME=FILE: one input, from a .npy, .pb, raw, PNG or JPEG file; repeatable");
  declareImages(flags);
  flags.add("--seed", seed_, 0, "Seeds the inputs that are not given (default 0)");
}

void RunOptions::declareImages(Flags& flags) {
  flags.add("--image-resize", imageResize_, "stretch (the default), crop or letterbox");
  flags.add("--image-order", imageOrder_, "rgb (the default) or bgr");
  flags.add("--image-scale", imageScale_, "What pixels are multiplied by first (default 1/255)");
  flags.add("--image-mean", imageMean_, "What is then subtracted: M or M,M,M (default 0)");
  flags.add("--image-std", imageDeviation_, "What that is divided by: S or S,S,S (default 1)");
}

void RunOptions::declare(Flags& flags) {
  declareInputs(flags);
  flags.add(
      "--engine", engine_,
      "compiled, reference, ort, litert or a vendor's (default: compiled, or the toolchain's own)");
  declareThreads(flags);
}

void RunOptions::declareThreads(Flags& flags) {
  flags.add("--threads", threads_, 1, "How many threads to use (default: one a core)");
}

RunSettings RunOptions::settings(const Request& request) const {
  constexpr int64_t kMostThreads = 512;
  if (threads_ > kMostThreads) fail("--threads takes at most ", kMostThreads);
  const Workspace saved = request.workspace.value_or(Workspace());
  return {.files = inputFiles().empty() ? saved.inputFiles : inputFiles(),
          .images = imageOptions(),
          .seed = seed_ ? static_cast<uint64_t>(*seed_) : saved.seed,
          .threads = static_cast<int>(threads_.value_or(0))};
}

std::vector<InputFile> RunOptions::inputFiles() const {
  std::vector<InputFile> files;
  if (!archive_.empty()) files.push_back({.path = archive_});
  for (const std::string& text : assignments_) {
    const size_t split = text.find('=');
    if (split == std::string::npos) fail("--input takes NAME=FILE, not '", text, '\'');
    if (split > 0 && std::ranges::count(files, text.substr(0, split), &InputFile::name) > 0)
      fail("--input gives '", text.substr(0, split),
           "' twice; for several samples, `compare` and `accuracy` take --dataset");
    files.push_back({text.substr(0, split), text.substr(split + 1)});
  }
  return files;
}

ImageOptions RunOptions::imageOptions() const {
  if (imageOrder_ != "rgb" && imageOrder_ != "bgr") {
    fail("--image-order takes rgb or bgr, not '", imageOrder_, '\'');
  }
  return {parseImageFit(imageResize_), imageOrder_ == "bgr",
          imageScale_.value_or(ImageOptions().scale), numbersOf("--image-mean", imageMean_),
          numbersOf("--image-std", imageDeviation_)};
}

bool RunOptions::reads(const std::string& path) const {
  return std::ranges::any_of(inputFiles(),
                             [&](const InputFile& file) { return isSameFile(path, file.path); });
}

void warnOfIdlePython(const Timeline& timeline, std::initializer_list<const EngineKind*> engines) {
  const auto usesIt = [](const EngineKind* kind) {
    return kind != nullptr && (kind->isOrt || kind->needsPython());
  };
  if (!timeline.options().toolchain.python.empty() && timeline.toolchainVersion().empty() &&
      std::ranges::none_of(engines, usesIt))
    std::cerr << "irscope: --python changes nothing here, as only irscope's own engines run\n";
}

void warnOfGeneratedInputs(const std::vector<std::string>& names) {
  if (!names.empty())
    std::cerr << "irscope: these inputs were not given, and were generated: "
              << oneLine(listed(names)) << '\n';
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
