#include "core/compiler/sources/pt2/archive.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope::pt2 {
namespace {

constexpr uint64_t kMaxJsonBytes = uint64_t{512} << 20;
/// A graph within a graph takes seven levels.
constexpr int kMaxJsonNesting = 7 * kMaxRegionNesting + 20;

/// Before PyTorch 2.9 they stood there bare, which is no JSON.
std::string withQuotedInfinities(std::string_view text) {
  constexpr std::string_view kKey = "\"as_float\": ";
  std::string quoted;
  for (size_t at = 0; (at = text.find(kKey)) != std::string_view::npos;) {
    quoted += text.substr(0, at + kKey.size());
    text.remove_prefix(at + kKey.size());
    for (const std::string_view word : {"Infinity", "-Infinity", "NaN"}) {
      if (!text.starts_with(word)) continue;
      quoted += cat('"', word, '"');
      text.remove_prefix(word.size());
    }
  }
  return quoted += text;
}

/// The parser does not recurse, but copying does.
void checkNesting(const Json& json, int depth) {
  if (depth > kMaxJsonNesting) fail("it is nested over ", kMaxJsonNesting, " deep");
  if (json.is_structured())
    for (const Json& part : json) checkNesting(part, depth + 1);
}

Shape plainSizes(const Json& list) {
  Shape sizes;
  for (const Json& size : list) sizes.push_back(size.at("as_int"));
  if (sizes.size() > kMaxReadRank) fail("it has over ", kMaxReadRank, " axes");
  return sizes;
}

}  // namespace

DType dtypeOf(int64_t scalarType) {
  using enum DType;
  static const std::map<int64_t, DType> types{
      {1, U8},          {2, I8},          {3, I16},     {4, I32},       {5, I64},
      {6, F16},         {7, F32},         {8, F64},     {10, C64},      {11, C128},
      {12, Bool},       {13, BF16},       {28, U16},    {29, F8E4M3FN}, {30, F8E5M2},
      {31, F8E4M3FNUZ}, {32, F8E5M2FNUZ}, {33, F8E8M0}, {34, U32},      {35, U64}};
  const auto found = types.find(scalarType);
  return found == types.end() ? Unknown : found->second;
}

Archive::Archive(ModelBytes file) : file_(std::move(file)), zip_(file_.bytes) {
  std::vector<std::string> programs;
  bool isCompiled = false;
  for (const auto& [name, size] : zip_.sizes()) {
    const std::string_view below = dumps::after(name, "/");
    if ((below.starts_with("models/") && below.ends_with(".json")) ||
        name == "serialized_exported_program.json")
      programs.push_back(name);
    isCompiled |= below.starts_with("data/aotinductor/");
  }
  if (programs.empty())
    fail(isCompiled
             ? "it holds only AOTInductor's compiled code; save the program with torch.export.save"
             : "it holds no exported program; write one with torch.export.save");
  const auto usual =
      std::ranges::find_if(programs, [](auto& name) { return name.ends_with("/model.json"); });
  const std::string& member = usual == programs.end() ? programs.front() : *usual;
  program_ = readJson(member);

  const std::string root = cat(dumps::before(member, "/"), '/');
  if (zip_.sizes().contains(root + "byteorder") && bytesOf(root + "byteorder").bytes != "little")
    fail("its weights are big-endian");
  const std::string_view model = dumps::before(dumps::after(member, "/models/"), ".json");
  for (const std::string_view kind : {"weights", "constants"}) {
    const std::string folder = cat(root, "data/", kind, '/');
    const std::string config = cat(folder, model, '_', kind, "_config.json");
    if (!zip_.sizes().contains(config)) continue;
    const Json listed = readJson(config);
    for (const auto& [name, facts] : listed.at("config").items()) payloads_[name] = {folder, facts};
  }
}

Json Archive::readJson(const std::string& member) try {
  if (zip_.sizes().at(member) > kMaxJsonBytes) fail("it is over ", byteSize(kMaxJsonBytes));
  Json json = Json::parse(withQuotedInfinities(zip_.read(member)));
  checkNesting(json, 0);
  return json;
} catch (const Json::exception& error) {
  fail(member, " is damaged: ", dumps::after(error.what(), "] "));
} catch (const Error& error) {
  fail(member, ": ", error.what());
}

ModelBytes Archive::bytesOf(const std::string& member) {
  if (const auto known = members_.find(member); known != members_.end()) return known->second;
  if (!zip_.sizes().contains(member)) fail("the archive lacks ", member);
  if (const auto stored = zip_.inPlace(member)) return members_[member] = {*stored, file_.owner};
  budget_.spend(DType::U8, {static_cast<int64_t>(zip_.sizes().at(member))});
  return members_[member] = ModelBytes::holding(zip_.read(member));
}

Tensor Archive::weights(const std::string& name) {
  const auto found = payloads_.find(name);
  if (found == payloads_.end() || found->second.facts.at("use_pickle")) return {};
  const auto& [folder, facts] = found->second;
  const Json& meta = facts.at("tensor_meta");
  const DType dtype = dtypeOf(meta.at("dtype"));
  const Shape shape = plainSizes(meta.at("sizes"));
  const Shape strides = plainSizes(meta.at("strides"));
  const int64_t offset = meta.at("storage_offset").at("as_int");
  if (dtype == DType::Unknown) return {};
  if (elementCount(shape) == 0) return {dtype, shape};

  const ModelBytes storage = bytesOf(folder + facts.at("path_name").get<std::string>());
  // That is how a tensor without values is saved, as on the device "meta".
  if (storage.bytes.empty()) return {};
  const int64_t width = bitWidth(dtype) / 8;
  if (strides.size() != shape.size()) fail("it lacks a stride for each axis");
  auto last = static_cast<double>(offset);
  bool isDense = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] < 0 || offset < 0) fail("its strides go backwards");
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
    isDense &= shape[axis] == 1 || strides[axis] == extentOf(shape, axis + 1);
  }
  const int64_t stored = std::ssize(storage.bytes) / width;
  if (last >= static_cast<double>(stored))
    fail("it reaches beyond the ", stored, " elements that the archive has for it");
  if (isDense) return storage.tensorOn(storage.bytes.substr(offset * width), dtype, shape);
  budget_.spend(dtype, shape);
  return stridedCopy(storage.tensorOn(storage.bytes, dtype, {stored}), shape, strides, offset);
}

}  // namespace irscope::pt2
