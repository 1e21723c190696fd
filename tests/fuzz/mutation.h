#pragma once

#include <random>
#include <string>
#include <vector>

namespace irscope::fuzz {

using Random = std::mt19937_64;

/// One of `inputs`, changed in a few places: by bytes, words and lines, or if it is a model mostly
/// by its fields.
std::string mutate(const std::vector<std::string>& inputs, Random& random);

/// Changes one field of a serialised ONNX model. False if it is none.
bool mutateModel(std::string& bytes, const std::string& donor, Random& random);

/// Changes a number of a .tflite file in place, so that its offsets hold. False if it is none.
bool mutateFlatBuffer(std::string& bytes, Random& random);

/// Changes one value in the JSON of a .pt2 file. False if it is none.
bool mutateProgram(std::string& bytes, Random& random);

/// Near the limits of some type, or small.
int64_t awkwardInteger(Random& random);

}  // namespace irscope::fuzz
