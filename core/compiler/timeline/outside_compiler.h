#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/compiler/ir/tensor.h"
#include "core/support/progress.h"

namespace irscope {

/// What can be asked of a compiler that is not ours, set up as its timeline's options say.
class OutsideCompiler {
 public:
  using Tensors = std::map<std::string, Tensor>;

  virtual ~OutsideCompiler() = default;

  /// "ONNX Runtime".
  virtual std::string title() const = 0;
  /// "1.24.2".
  virtual std::string version() const = 0;
  std::string titleAndVersion() const { return title() + ' ' + version(); }

  /// The outputs of the user's own file, compiled as far as `stage` and run with no stop between.
  /// It shows what a user gets, where a saved stage only shows what the compiler wrote. The passes
  /// and rules in `skipped` are switched off too.
  virtual Tensors runDirectly(size_t stage, const std::vector<std::string>& skipped,
                              const Tensors& inputs, const Progress& progress) const = 0;

  /// A way to switch passes or rules off, as a user would set it.
  struct Setting {
    std::string key;
    std::string value;
    /// A line of Python.
    std::string code;
  };
  virtual Setting settingThatSkips(const std::vector<std::string>& names) const = 0;

  /// A Python program that prints how compiling changes the outputs of "model.onnx" on the inputs
  /// in "inputs.npz", both beside it, and whether switching `names` off cures that.
  virtual std::string reproducingScript(const std::vector<std::string>& names) const = 0;
};

}  // namespace irscope
