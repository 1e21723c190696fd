#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What passes between irscope and its ONNX Runtime worker. A message is a file in shared memory,
// whose descriptor goes over a socket. The worker links nothing else of ours, so failures here are
// `Error`s made without `fail`.
namespace irscope::ort {

/// A message starts with one of these. An answer starts with a text, which is empty or says why the
/// request failed.
enum class Request : uint8_t {
  Load,     ///< model, folder of its external weights -> session
  Run,      ///< session, number of runs, values -> nanoseconds of each run, values
  Version,  ///< -> text
};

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

class MessageWriter {
 public:
  MessageWriter();
  MessageWriter(const MessageWriter&) = delete;
  MessageWriter& operator=(const MessageWriter&) = delete;
  ~MessageWriter();

  void integer(int64_t value);
  /// The reader finds them aligned for any vector instruction.
  void bytes(std::string_view data);
  void value(const WireValue& value);

  /// False if the other side is gone.
  bool send(int socket);

 private:
  void flush();
  void write(std::string_view data);

  int file_;
  size_t written_ = 0;
  /// Small items wait here, to spare system calls.
  std::string pending_;
};

class MessageReader {
 public:
  /// Waits for a message. Empty if the other side is gone.
  static std::optional<MessageReader> receive(int socket);

  int64_t integer();
  std::string_view bytes();
  WireValue value();

  /// Keeps alive the bytes that were read.
  const std::shared_ptr<const void>& memory() const { return memory_; }

 private:
  std::string_view take(size_t count);

  std::shared_ptr<const void> memory_;
  std::string_view whole_;
  size_t position_ = 0;
};

}  // namespace irscope::ort
