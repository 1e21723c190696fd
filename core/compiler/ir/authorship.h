#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace irscope {

/// A module of the model as its author wrote it: a `torch.nn.Module`, or a name scope.
struct AuthoredModule {
  /// Dotted: "model.layers.3.mlp". Empty for the model itself.
  std::string path;
  /// Without the wrappers that hold nearly all of the model: "layers.3.mlp".
  std::string shortPath;
  /// "torch.nn.modules.linear.Linear"; empty where the file does not say.
  std::string className;
  /// The module that called it; null for the outermost.
  std::shared_ptr<const AuthoredModule> caller;
  size_t depth = 0;

  /// "Linear".
  std::string_view shortClassName() const;
};

using AuthoredModulePtr = std::shared_ptr<const AuthoredModule>;

struct SourceLine {
  std::string file;
  uint32_t line = 0;
  std::string function;
  /// Empty where the exporter does not record it.
  std::string code;

  /// "modeling_llama.py:245".
  std::string place() const;
  bool operator==(const SourceLine&) const = default;
};

/// Where a node was written. A node that a pass makes has that of a node which it replaces.
struct Authorship {
  enum class Evidence : uint8_t { Metadata, NodeName, WeightName };

  /// Null if only the line is known.
  AuthoredModulePtr module;
  Evidence evidence = Evidence::Metadata;
  /// It is all that its module does, as the MatMul of a Linear is.
  bool isWholeModule = false;
  /// The calls that led to it, innermost first. The framework's own are left out, unless there are
  /// no others. Null or not empty.
  std::shared_ptr<const std::vector<SourceLine>> calls;

  const SourceLine* source() const { return calls ? &calls->front() : nullptr; }
  /// Whether the module tells more than the node's name does.
  bool addsToName() const {
    return module && !module->path.empty() && evidence != Evidence::NodeName;
  }
};

using AuthorshipPtr = std::shared_ptr<const Authorship>;

/// TensorFlow names a fused op after all its parts, which can fill several lines.
std::string withoutFusedNames(const std::string& name);
/// For tables: "layers.3.mlp.up_proj", "layers.3.mlp/mul_7", or just `name`.
std::string labelOf(const std::string& name, const AuthorshipPtr& authorship);
/// For sentences: "MatMul in layers.3.mlp.up_proj", "Mul 'mul_7' in layers.3.mlp", "Conv 'stem'".
std::string describe(const std::string& op, const std::string& name,
                     const AuthorshipPtr& authorship);
/// " (model.py:12: `y = x[mask]`)", or nothing.
std::string lineRemarkOf(const AuthorshipPtr& authorship);

/// The innermost module around both; null if there is none.
const AuthoredModule* commonModule(const AuthoredModule* a, const AuthoredModule* b);

}  // namespace irscope
