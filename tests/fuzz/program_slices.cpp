#include "tests/fuzz/program_slices.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/support/zip_reader.h"
#include "core/support/zip_writer.h"

namespace irscope::fuzz {
namespace {

using Json = nlohmann::json;
using Names = std::set<std::string>;

constexpr size_t kOutputsOfASlice = 4;

/// Of the values that it refers to, at any depth.
void addNames(const Json& json, Names& names) {
  if (!json.is_structured()) return;
  for (const char* key : {"name", "as_name"})
    if (json.contains(key)) names.insert(json[key].get<std::string>());
  for (const Json& part : json) addNames(part, names);
}

bool mentionsAny(const Json& json, const Names& names) {
  Names own;
  addNames(json, own);
  return std::ranges::any_of(own, [&](const std::string& name) { return names.contains(name); });
}

/// As "torch.ops.aten.mul_.Tensor" does.
bool worksInPlace(const Json& node) {
  return node.at("target").get<std::string>().find("_.") != std::string::npos;
}

/// Keeps the outputs from `first` to before `last`, and only what they need.
Json sliced(Json program, size_t first, size_t last) {
  Json& graph = program["graph_module"]["graph"];
  Json& signature = program["graph_module"]["signature"];
  for (Json* list : {&graph["outputs"], &signature["output_specs"]})
    *list = Json::array_t(list->begin() + static_cast<ptrdiff_t>(first),
                          list->begin() + static_cast<ptrdiff_t>(last));

  Names needed;
  addNames(graph["outputs"], needed);
  auto& nodes = graph["nodes"].get_ref<Json::array_t&>();
  for (Json& node : std::views::reverse(nodes)) {
    if (!mentionsAny(node["outputs"], needed)) {
      node = nullptr;
      continue;
    }
    addNames(node["outputs"], needed);
    for (const Json& input : node["inputs"]) addNames(input.at("arg"), needed);
  }
  std::erase(nodes, nullptr);
  for (Json* list : {&graph["inputs"], &signature["input_specs"]})
    std::erase_if(list->get_ref<Json::array_t&>(),
                  [&](const Json& input) { return !mentionsAny(input, needed); });
  std::erase_if(graph["tensor_values"].get_ref<Json::object_t&>(),
                [&](const auto& entry) { return !needed.contains(entry.first); });
  // It lists every output, and the reader does not look at it.
  program["graph_module"].erase("module_call_graph");
  return program;
}

}  // namespace

std::vector<std::string> slicesOf(const std::string& program) {
  ZipReader archive(program);
  ZipMembers members;
  for (const auto& [name, size] : archive.sizes()) members.emplace_back(name, archive.read(name));
  std::string& text = std::ranges::find_if(members, [](const auto& member) {
                        return member.first.ends_with("/model.json");
                      })->second;
  const Json whole = Json::parse(text);
  const Json& graph = whole.at("graph_module").at("graph");
  const size_t outputs = graph.at("outputs").size();
  if (outputs <= kOutputsOfASlice || std::ranges::any_of(graph.at("nodes"), worksInPlace))
    return {program};

  std::vector<std::string> slices;
  for (size_t first = 0; first < outputs; first += kOutputsOfASlice) {
    text = sliced(whole, first, std::min(first + kOutputsOfASlice, outputs)).dump();
    slices.push_back(zipOf(members, ZipMethod::Deflate));
  }
  return slices;
}

}  // namespace irscope::fuzz
