#pragma once

#include <string>
#include <string_view>

namespace irscope::tflite {

/// The modules of the op that computes a tensor which litert-torch named, as `Authors` takes them:
/// "pkg.Net/torch.nn.modules.conv.Conv2d_stem;2" is in `stem`. Empty for any other name.
std::string torchScopesIn(std::string_view tensor, bool isWeightedLayer);

}  // namespace irscope::tflite
