#include "core/platform/message.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/support/error.h"

namespace irscope {
namespace {

size_t paddingAt(size_t position) {
  constexpr size_t kAlignment = 64;
  return (kAlignment - position % kAlignment) % kAlignment;
}

[[noreturn]] void failSharing(int cause) { fail("cannot share memory: ", std::strerror(cause)); }

/// The one byte and the one descriptor that go over the socket.
struct Envelope {
  Envelope() = default;
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  char byte = 0;
  iovec payload{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &payload,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

MessageWriter::MessageWriter() : file_(::memfd_create("irscope", MFD_CLOEXEC)) {
  if (file_ < 0) failSharing(errno);
}

MessageWriter::~MessageWriter() { ::close(file_); }

void MessageWriter::integer(int64_t value) {
  pending_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void MessageWriter::bytes(std::string_view data) {
  constexpr size_t kSmall = 4096;
  integer(std::ssize(data));
  pending_.append(paddingAt(written_ + pending_.size()), '\0');
  if (data.size() <= kSmall) {
    pending_ += data;
  } else {
    flush();
    write(data);
  }
}

void MessageWriter::flush() {
  write(pending_);
  pending_.clear();
}

void MessageWriter::write(std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = ::write(file_, data.data(), data.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) failSharing(errno);
    data.remove_prefix(count);
    written_ += count;
  }
}

bool MessageWriter::send(int socket) {
  flush();
  Envelope envelope;
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof file_);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &file_, sizeof file_);
  return TEMP_FAILURE_RETRY(::sendmsg(socket, &envelope.header, MSG_NOSIGNAL)) == 1;
}

std::optional<MessageReader> MessageReader::receive(int socket) {
  Envelope envelope;
  if (TEMP_FAILURE_RETRY(::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC)) != 1) {
    return std::nullopt;
  }
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights == nullptr) failSharing(EMFILE);
  int file = -1;
  std::memcpy(&file, CMSG_DATA(rights), sizeof file);

  const auto size = static_cast<size_t>(::lseek(file, 0, SEEK_END));
  // Populated now, so that no timed run pays for the page faults.
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  const int cause = errno;
  ::close(file);
  if (address == MAP_FAILED) failSharing(cause);

  MessageReader reader;
  reader.memory_ = std::shared_ptr<void>(address, [size](void* start) { ::munmap(start, size); });
  reader.whole_ = {static_cast<const char*>(address), size};
  return reader;
}

std::string_view MessageReader::take(size_t count) {
  if (count > whole_.size() - position_) throw Error("a message is cut off");
  position_ += count;
  return whole_.substr(position_ - count, count);
}

int64_t MessageReader::integer() {
  int64_t value = 0;
  take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view MessageReader::bytes() {
  const int64_t size = integer();
  take(paddingAt(position_));
  return take(size);
}

}  // namespace irscope
