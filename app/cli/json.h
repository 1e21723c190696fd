#pragma once

#include <nlohmann/json.hpp>

#include <iostream>

#include "core/compiler/timeline/timeline.h"

namespace irscope::cli {

using Json = nlohmann::ordered_json;

/// Names come from files and need not be valid UTF-8; such bytes are replaced.
inline void printJson(const Json& report) {
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

/// The keys `module` and `source`, where they are known.
inline Json authorshipOf(const AuthorshipPtr& authorship) {
  Json json = Json::object();
  if (authorship && authorship->module) json["module"] = authorship->module->path;
  if (const SourceLine* source = authorship ? authorship->source() : nullptr)
    json["source"] = {{"file", source->file},
                      {"line", source->line},
                      {"code", source->code.empty() ? Json() : Json(source->code)}};
  return json;
}

/// Its name and version, which is irscope's own unless another's compiler made the stages.
inline Json toolchainOf(const Timeline& timeline) {
  const std::string version = timeline.toolchainVersion();
  if (!timeline.can(Can::Run)) return {};
  return {{"name", timeline.options().toolchain.name},
          {"version", version.empty() ? IRSCOPE_VERSION : version}};
}

}  // namespace irscope::cli
