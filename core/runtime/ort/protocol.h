#pragma once

#include <string>
#include <vector>

#include "core/platform/message.h"

// What irscope asks of ONNX Runtime. worker/main.cpp answers for the bundled one, and
// worker/ort_driver.py for the user's own.
namespace irscope::ort {

/// A message starts with one of these. An answer starts with a text, which is empty or says why the
/// request failed.
enum class Request : uint8_t {
  /// path, or else bytes; level; whether to log; where to save; count, keys and values -> session
  Load,
  Run,      ///< session, number of runs, count, values -> nanoseconds of each run, count, values
  Version,  ///< -> text
};

/// As ONNX Runtime's `GraphOptimizationLevel`.
enum class Level : uint8_t { Off = 0, Basic = 1, Extended = 2, All = 99 };

struct WireTensor {
  int64_t dtype = 0;  ///< ONNX's code
  std::vector<int64_t> shape;
  std::string_view bytes;
};

struct WireValue {
  enum class Kind : uint8_t { Tensor, Sequence, Other };

  std::string name;
  Kind kind = Kind::Other;
  /// Of a sequence's elements.
  int64_t dtype = 0;
  std::vector<WireTensor> tensors;
};

inline void write(MessageWriter& message, const WireValue& value) {
  message.bytes(value.name);
  message.integer(static_cast<int64_t>(value.kind));
  message.integer(value.dtype);
  message.integer(std::ssize(value.tensors));
  for (const WireTensor& tensor : value.tensors) {
    message.integer(tensor.dtype);
    message.integer(std::ssize(tensor.shape));
    for (const int64_t extent : tensor.shape) message.integer(extent);
    message.bytes(tensor.bytes);
  }
}

inline WireValue readValue(MessageReader& message) {
  WireValue value;
  value.name = message.bytes();
  value.kind = static_cast<WireValue::Kind>(message.integer());
  value.dtype = message.integer();
  value.tensors.resize(message.integer());
  for (WireTensor& tensor : value.tensors) {
    tensor.dtype = message.integer();
    tensor.shape.resize(message.integer());
    for (int64_t& extent : tensor.shape) extent = message.integer();
    tensor.bytes = message.bytes();
  }
  return value;
}

}  // namespace irscope::ort
