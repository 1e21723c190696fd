#pragma once

#include <nlohmann/json.hpp>

#include <iostream>
#include <optional>
#include <utility>

#include "core/compiler/timeline/timeline.h"

namespace irscope::cli {

using Json = nlohmann::ordered_json;

/// Writes to stdout, unless `--save-json` has given it another buffer.
inline std::ostream& jsonOutput() {
  static std::ostream stream(std::cout.rdbuf());
  return stream;
}

/// Names come from files and need not be valid UTF-8; such bytes are replaced.
inline std::string indentedText(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline std::string asValidText(const std::string& text) {
  return Json::parse(indentedText(text)).get<std::string>();
}

inline void printJson(const Json& report) { jsonOutput() << indentedText(report); }

/// Prints an object with one long list, each entry on a line as soon as it is known.
class JsonStream {
 public:
  /// The keys of `head` come ahead of the list.
  JsonStream(const Json& head, std::string_view list) {
    jsonOutput() << "{\n";
    for (const auto& [key, value] : head.items())
      jsonOutput() << "  \"" << key << "\": " << textOf(value) << ",\n";
    jsonOutput() << "  \"" << list << "\": [";
  }

  void add(const Json& entry) {
    jsonOutput() << (std::exchange(isEmpty_, false) ? "\n    " : ",\n    ") << textOf(entry);
  }

  void finish(const Json& tail = Json::object()) const {
    jsonOutput() << (isEmpty_ ? "]" : "\n  ]");
    for (const auto& [key, value] : tail.items())
      jsonOutput() << ",\n  \"" << key << "\": " << textOf(value);
    jsonOutput() << "\n}\n";
  }

 private:
  static std::string textOf(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  bool isEmpty_ = true;
};

inline Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// An ordered object copies all its values whenever it has to grow.
inline Json objectWithRoom(size_t keys) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(keys);
  return json;
}

/// The keys `module` and `source`, where they are known.
inline Json authorshipOf(const AuthorshipPtr& authorship) {
  Json json = Json::object();
  if (authorship && authorship->module) json["module"] = authorship->module->path;
  if (const SourceLine* source = authorship ? authorship->source() : nullptr)
    json["source"] = {
        {"file", source->file}, {"line", source->line}, {"code", textOrNull(source->code)}};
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
