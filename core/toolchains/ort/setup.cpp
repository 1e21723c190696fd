#include "core/toolchains/ort/setup.h"

#include <ranges>

#include "core/toolchains/toolchain.h"

namespace irscope::ort {
namespace {

Level levelNamed(const std::string& name) {
  if (name == "off") return Level::Off;
  if (name == "basic") return Level::Basic;
  return name == "extended" ? Level::Extended : Level::All;
}

}  // namespace

Setup::Setup(const PipelineOptions& options, int64_t weightBytes) : disabled(options.skipped) {
  constexpr int64_t kUsualSeconds = 60;
  constexpr int64_t kBytesASecond = 5 << 20;
  const int64_t patience = kUsualSeconds + weightBytes / kBytesASecond;
  host = hostOf(options.toolchain, static_cast<double>(patience));
  for (const auto& [key, value] : options.toolchain.options) {
    if (key == "level") {
      level = levelNamed(value);
    } else if (key == kDisablingKey) {
      for (const auto name : std::views::split(value, ';'))
        disabled.emplace(name.begin(), name.end());
    } else if (key != "timeout" && !key.starts_with("provider")) {
      config[key] = value;
    }
  }
}

std::unique_ptr<OrtWorker> Setup::startWorker(const Progress& progress) const {
  auto worker = std::make_unique<OrtWorker>(OrtWorker::Options{host});
  worker->version(progress);
  return worker;
}

std::string Setup::disabling(const std::vector<std::string>& alsoOff) const {
  std::vector<std::string> names(disabled.begin(), disabled.end());
  names.insert(names.end(), alsoOff.begin(), alsoOff.end());
  // Its header speaks of commas, but it ignores a list that has them.
  return join(names, ";");
}

OrtWorker::Loading Setup::loading(const std::string& path,
                                  const std::vector<std::string>& alsoOff) const {
  OrtWorker::Loading loading{.path = path, .level = level, .logs = true, .config = config};
  if (const std::string names = disabling(alsoOff); !names.empty())
    loading.config[std::string(kDisablingKey)] = names;
  return loading;
}

std::string Setup::key() const {
  return cat("ort\n", host.python, '\n', host.patienceSeconds, '\n', static_cast<int>(level), '\n',
             disabling({}), '\n', join(config, "\n", [](const auto& entry) {
               return entry.first + '=' + entry.second;
             }));
}

}  // namespace irscope::ort
