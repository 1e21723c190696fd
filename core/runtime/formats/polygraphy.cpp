#include "core/runtime/formats/polygraphy.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "core/support/error.h"

namespace irscope {
namespace {

using Json = nlohmann::json;

/// Early versions wrote each byte as the character of that number.
std::string fromLatin1(std::string_view utf8) {
  std::string bytes;
  for (size_t at = 0; at < utf8.size(); ++at) {
    const auto lead = static_cast<uint8_t>(utf8[at]);
    const bool isPair = lead >= 0xc0 && at + 1 < utf8.size();
    bytes += static_cast<char>(isPair ? lead << 6 | (utf8[++at] & 63) : lead);
  }
  return bytes;
}

const Json& arraysIn(const Json& file) {
  const Json* iteration = &file;
  if (file.contains("lst")) iteration = &file.at("lst").at(0).at(1).at(0);
  if (file.is_array()) iteration = &file.at(0);
  const bool isResult = iteration->contains("outputs") && iteration->contains("runner_name");
  return isResult ? iteration->at("outputs") : *iteration;
}

}  // namespace

std::map<std::string, std::string> parsePolygraphy(std::string_view json) {
  const Json file = Json::parse(json, nullptr, false);
  if (file.is_discarded()) fail("it is cut off, or is not JSON");
  std::map<std::string, std::string> arrays;
  try {
    for (const auto& [name, entry] : arraysIn(file).items()) {
      const Json& array = entry.contains("values") ? entry.at("values") : entry;
      if (array.contains("tensor")) {
        fail('\'', name, "' is a pickled PyTorch tensor; have Polygraphy save NumPy arrays");
      }
      const auto& text = array.at("array").get_ref<const std::string&>();
      if (!absl::Base64Unescape(text, &arrays[name])) arrays[name] = fromLatin1(text);
    }
  } catch (const Json::exception&) {
    arrays.clear();
  }
  if (arrays.empty()) fail("it is not what Polygraphy's --save-outputs or --save-inputs writes");
  return arrays;
}

}  // namespace irscope
