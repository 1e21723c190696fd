#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What passes between irscope and a worker. A message is a file in shared memory, whose descriptor
// goes over a socket. It holds 64-bit integers, and runs of bytes that each follow their length.
namespace irscope {

class MessageWriter {
 public:
  MessageWriter();
  MessageWriter(const MessageWriter&) = delete;
  MessageWriter& operator=(const MessageWriter&) = delete;
  ~MessageWriter();

  void integer(int64_t value);
  /// The reader finds them aligned for any vector instruction.
  void bytes(std::string_view data);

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

  /// Keeps alive the bytes that were read.
  const std::shared_ptr<const void>& memory() const { return memory_; }

 private:
  std::string_view take(size_t count);

  std::shared_ptr<const void> memory_;
  std::string_view whole_;
  size_t position_ = 0;
};

}  // namespace irscope
