#include <nlohmann/json.hpp>

#include <cstring>

#include "core/support/error.h"
#include "core/support/zip_reader.h"
#include "core/support/zip_writer.h"
#include "tests/fuzz/mutation.h"

namespace irscope::fuzz {
namespace {

using Json = nlohmann::json;
/// By the key that leads to them.
using Fields = std::multimap<std::string, Json*>;

void gather(Json& json, const std::string& key, Fields& fields) {
  fields.emplace(key, &json);
  if (json.is_structured())
    for (auto part = json.begin(); part != json.end(); ++part)
      gather(*part, json.is_object() ? part.key() : key + "[]", fields);
}

/// Mostly for another value of the same key, which makes a file that is still well formed.
void mutateJson(Json& json, Random& random) {
  Fields fields;
  gather(json, "", fields);
  const auto someOf = [&](auto first, auto last) {
    return std::next(first, static_cast<ptrdiff_t>(random() % std::distance(first, last)));
  };
  const auto& [key, field] = *someOf(fields.begin(), fields.end());
  const auto [first, last] =
      random() % 8 == 0 ? std::pair(fields.begin(), fields.end()) : fields.equal_range(key);
  if (field->is_number_integer())
    *field = awkwardInteger(random);
  else if (field->is_array() && !field->empty() && random() % 2 == 0)
    field->erase(random() % field->size());
  else
    *field = Json(*someOf(first, last)->second);
}

}  // namespace

bool mutateFlatBuffer(std::string& bytes, Random& random) {
  if (bytes.size() < 8 || bytes.compare(4, 4, "TFL3") != 0) return false;
  const auto word = static_cast<int32_t>(awkwardInteger(random));
  if (random() % 2 == 0)
    std::memcpy(&bytes[random() % (bytes.size() / sizeof word) * sizeof word], &word, sizeof word);
  else
    bytes[random() % bytes.size()] = static_cast<char>(random() % 2 == 0 ? word : random());
  return true;
}

bool mutateProgram(std::string& bytes, Random& random) try {
  constexpr uint64_t kLargestMember = 1 << 20;
  if (!bytes.starts_with("PK") || bytes.find("models/") == std::string::npos) return false;
  ZipMembers members;
  ZipReader archive(bytes);
  const std::string_view chosen = random() % 8 == 0 ? "weights_config.json" : "model.json";
  for (const auto& [name, size] : archive.sizes()) {
    if (size > kLargestMember) return false;
    std::string& member = members.emplace_back(name, archive.read(name)).second;
    if (!name.ends_with(chosen)) continue;
    Json json = Json::parse(member);
    mutateJson(json, random);
    member = json.dump();
  }
  bytes = zipOf(members, ZipMethod::Deflate);
  return true;
} catch (const Error&) {
  return false;
} catch (const Json::exception&) {
  return false;
}

}  // namespace irscope::fuzz
