#include <filesystem>
#include <iostream>

#include "app/cli/command.h"
#include "app/cli/json.h"
#include "core/platform/installation.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

class SamplesCommand final : public Command {
 public:
  bool takesFiles() const override { return false; }

  void declare(Flags& flags) override {
    flags.add("FOLDER", folder_, "Where to put them (default: samples); no file is replaced");
  }

  Exit run(const Request& request) override {
    namespace fs = std::filesystem;
    const fs::path source = dataPath("samples");
    std::set<std::string> copied;
    int64_t kept = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
      // A build tree has the samples' generators beside them.
      if (entry.is_directory() || entry.path().extension().string().starts_with(".py")) continue;
      const fs::path copy = folder_ / entry.path().lexically_relative(source);
      std::error_code error;
      fs::create_directories(copy.parent_path(), error);
      const bool isNew = !error && !fs::exists(fs::symlink_status(copy)) &&
                         fs::copy_file(entry.path(), copy, error);
      if (error) fail(copy.string(), ": ", error.message());
      if (isNew) copied.insert(copy);
      kept += isNew ? 0 : 1;
    }
    if (request.json) printJson({{"folder", folder_}, {"copied", copied}, {"kept", kept}});
    if (request.text)
      std::cout << cat("Copied ", counted(std::ssize(copied), "file"), " to ", folder_,
                       kept > 0 ? cat(", and left the ", kept, " that it had already") : "", ".\n");
    return Exit::Fine;
  }

 private:
  std::string folder_ = "samples";
};

const Registration<SamplesCommand> kSamplesCommand{
    "samples", "Copy the sample models and logs, which the tutorials use, to a folder"};

}  // namespace
}  // namespace irscope::cli
