#include "core/compiler/syntax/module_paths.h"

#include <algorithm>
#include <unordered_map>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using dumps::after;
using dumps::before;

constexpr size_t kMaxModuleDepth = 24;
constexpr size_t kMaxPathBytes = 2000;
/// A module that holds this share of the ops is a wrapper, which tells nothing apart.
constexpr double kWrapperShare = 0.85;

std::vector<std::string_view> partsOf(std::string_view path) {
  std::vector<std::string_view> parts;
  for (; !path.empty(); path = after(path, "/"))
    if (const std::string_view part = before(path, "/"); !part.empty()) parts.push_back(part);
  return parts;
}

std::string below(const AuthoredModulePtr& caller, std::string_view name) {
  return caller && !caller->path.empty() ? cat(caller->path, '.', name) : std::string(name);
}

/// A loop over `self.layers[:n]` leaves "layers.slice(None, 2, None)._modules.0".
std::string withoutSlices(std::string path) {
  constexpr std::string_view kEnd = ")._modules";
  const size_t begin = path.find(".slice(");
  const size_t end = path.find(kEnd, begin);
  return end == std::string::npos ? path : path.erase(begin, end + kEnd.size() - begin);
}

/// What is left of a scope once JAX's and TensorFlow's wrappers are gone: "Dense_0" for
/// "transpose(jvp(Dense_0))", and nothing for "jit(main)".
std::string_view unwrapped(std::string_view scope) {
  while (scope.ends_with(')') && dumps::contains(scope, "(")) {
    if (dumps::isAnyOf(before(scope, "("), {"jit", "pjit", "pmap", "xla_computation"})) return {};
    scope = after(scope.substr(0, scope.size() - 1), "(");
  }
  const bool isCall = dumps::startsWithAny(
      scope, {"StatefulPartitionedCall", "PartitionedCall", "jax2tf_", "XlaCallModule"});
  return isCall ? std::string_view() : scope;
}

/// How many bytes of `path` name modules that `other` lies in too, with the dot after them.
size_t sharedPrefix(const std::string& path, const std::string& other) {
  const std::string closed = other + '.';
  const size_t alike = std::ranges::mismatch(path, closed).in1 - path.begin();
  size_t cut = alike == 0 ? 0 : path.rfind('.', alike - 1) + 1;
  // A number is no name without its list.
  while (cut > 0 && dumps::isDigit(path[cut])) cut = cut == 1 ? 0 : path.rfind('.', cut - 2) + 1;
  return cut;
}

}  // namespace

AuthoredModulePtr ModuleTree::moduleFor(const AuthoredModulePtr& caller, std::string path,
                                        std::string_view className) {
  if (caller && (caller->depth >= kMaxModuleDepth || caller->path == path)) return caller;
  std::shared_ptr<AuthoredModule>& module = modules_[{caller.get(), path}];
  if (!module) {
    module = std::make_shared<AuthoredModule>(path, path, std::string(className), caller,
                                              caller ? caller->depth + 1 : 0);
    byPath_.emplace(std::move(path), module);
  }
  return module;
}

AuthoredModulePtr ModuleTree::fromNamespace(std::string_view text) {
  if (text.empty()) return nullptr;
  if (!dumps::contains(text, ": ")) return fromOpName(cat(text, "/op"));
  std::vector<std::string_view> parts = partsOf(text);
  parts.pop_back();
  AuthoredModulePtr module;
  for (const std::string_view part : parts) {
    const std::string_view path = before(part, ": ");
    // Of the sizes that PyTorch reads ahead of the model.
    if (path == "_empty_nn_module_stack_from_metadata_hook") return nullptr;
    module = moduleFor(module, withoutSlices(std::string(path)), after(part, ": "));
  }
  return module;
}

AuthoredModulePtr ModuleTree::fromOpName(std::string_view name) {
  // TensorFlow joins the names of fused ops, and JAX appends a primitive's parameters.
  name = before(before(name, ";"), "[");
  if (name.size() > kMaxPathBytes) return nullptr;
  std::vector<std::string_view> parts = partsOf(name);
  if (!parts.empty()) parts.pop_back();
  // TorchScript starts each name with the model's own, which is empty.
  AuthoredModulePtr module = name.starts_with('/') ? moduleFor(nullptr, "") : nullptr;
  std::string_view outer;
  for (const std::string_view part : parts) {
    std::string_view scope = unwrapped(part);
    // TorchScript repeats a list's name before each index: "blocks/blocks.0".
    if (!outer.empty() && scope.starts_with(outer) && dumps::charAt(scope, outer.size()) == '.' &&
        dumps::isDigit(dumps::charAt(scope, outer.size() + 1)))
      scope.remove_prefix(outer.size() + 1);
    if (!scope.empty()) module = moduleFor(module, below(module, scope));
    outer = part;
  }
  return module;
}

AuthoredModulePtr ModuleTree::fromPath(std::string_view path) {
  if (path.size() > kMaxPathBytes) return nullptr;
  for (size_t end = path.size(); end > 0 && end != std::string_view::npos;
       end = path.rfind('.', end - 1))
    if (const auto known = byPath_.find(path.substr(0, end)); known != byPath_.end())
      return moduleFor(known->second, std::string(path));
  return moduleFor(byPath_.contains("") ? byPath_.at("") : nullptr, std::string(path));
}

bool ModuleTree::callsOthers(const AuthoredModule& module) const {
  const auto first = modules_.lower_bound({&module, ""});
  return first != modules_.end() && first->first.first == &module;
}

void ModuleTree::shortenPaths(std::span<const AuthoredModule* const> modules) {
  std::unordered_map<const AuthoredModule*, double> ops;
  for (const AuthoredModule* module : modules)
    for (; module; module = module->caller.get()) ++ops[module];
  const AuthoredModule* wrapper = nullptr;
  for (const AuthoredModule* module : modules)
    for (; module && (!wrapper || module->depth > wrapper->depth); module = module->caller.get())
      if (ops[module] >= kWrapperShare * static_cast<double>(modules.size()) &&
          callsOthers(*module))
        wrapper = module;
  if (!wrapper) return;
  std::unordered_map<std::string, std::string_view> meanings;
  bool isAmbiguous = false;
  for (const auto& [key, module] : modules_) {
    module->shortPath = module->path.substr(sharedPrefix(module->path, wrapper->path));
    isAmbiguous |= meanings.emplace(module->shortPath, module->path).first->second != module->path;
  }
  for (const auto& [key, module] : modules_)
    if (isAmbiguous) module->shortPath = module->path;
}

}  // namespace irscope
