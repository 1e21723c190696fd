#include "core/compiler/sources/logs/log_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/compiler/sources/source.h"
#include "core/support/encodings.h"
#include "core/support/error.h"

namespace irscope::dumps {
namespace {

constexpr uint64_t kLargeFile = 16 << 20;
constexpr size_t kPiece = 256 << 10;
constexpr size_t kSample = 4096;
/// One line holds a whole constant where they are not elided.
constexpr size_t kLongestLine = 1 << 30;

}  // namespace

LogFilePtr LogFile::open(const std::string& path) {
  std::error_code error;
  const auto file = std::make_shared<LogFile>();
  file->path_ = path;
  if (std::filesystem::is_other(path, error)) fail(path, ": is not a regular file");
  file->size_ = std::filesystem::file_size(path, error);
  if (error) fail(path, ": cannot open: ", error.message());

  const auto bytesAt = [&](uint64_t offset, size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(file->readFromDisk(offset, bytes.data(), count));
    return bytes;
  };
  const std::string start = bytesAt(0, kSample);
  if (file->size_ < kLargeFile || isUtf16(start) || isGzip(start)) {
    blaming(path, [&] {
      if (file->size_ > 2 * kMaxUnpackedBytes)
        fail("a compressed or UTF-16 log may take ", byteSize(2 * kMaxUnpackedBytes),
             "; turn it into plain UTF-8 first");
      file->setText(bytesAt(0, file->size_));
    });
    file->stream_.close();
  } else {
    file->head_ = start;
    file->tail_ = bytesAt(file->size_ - kSample, kSample);
  }
  return file;
}

LogFilePtr LogFile::ofText(std::string text) {
  const auto file = std::make_shared<LogFile>();
  file->setText(std::move(text));
  return file;
}

void LogFile::setText(std::string text) {
  text_ = decodeText(isGzip(text) ? gunzip(text) : std::move(text));
  size_ = text_.size();
}

std::string_view LogFile::start() const {
  return std::string_view(head_.empty() ? text_ : head_).substr(0, kSample);
}

bool LogFile::isBinary() const { return looksBinary(start()); }

size_t LogFile::readFromDisk(uint64_t offset, char* bytes, size_t count) const {
  const std::scoped_lock lock(streamMutex_);
  if (!stream_.is_open()) {
    // A buffer could hold bytes that the file no longer has.
    stream_.rdbuf()->pubsetbuf(nullptr, 0);
    stream_.open(path_, std::ios::binary);
  }
  if (!stream_.is_open()) fail(path_, ": cannot open: ", std::strerror(errno));
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(offset));
  stream_.read(bytes, static_cast<std::streamsize>(count));
  return stream_.gcount();
}

std::string LogFile::read(uint64_t begin, uint64_t end) const {
  if (head_.empty()) return text_.substr(begin, end - begin);
  std::string bytes(end - begin, '\0');
  std::string sample(kSample, '\0');
  const auto stillHolds = [&](uint64_t offset, const std::string& expected) {
    return readFromDisk(offset, sample.data(), kSample) == kSample && sample == expected;
  };
  if (readFromDisk(begin, bytes.data(), bytes.size()) < bytes.size() || !stillHolds(0, head_) ||
      !stillHolds(size_ - kSample, tail_))
    fail(path_, ": has changed since it was opened; open it again");
  return bytes;
}

void LogFile::scan(const PieceVisitor& visit, const Progress& progress) const {
  if (head_.empty()) return visit(text_, 0);
  std::string buffer(kPiece, '\0');
  for (uint64_t offset = 0; offset < size_;) {
    progress.report(static_cast<double>(offset) / size_, "Reading the log");
    const size_t count =
        readFromDisk(offset, buffer.data(), std::min<uint64_t>(buffer.size(), size_ - offset));
    if (count == 0) return;
    std::string_view piece(buffer.data(), count);
    if (offset + count < size_ && count == buffer.size())
      piece = piece.substr(0, piece.rfind('\n') + 1);
    if (piece.empty() && buffer.size() >= kLongestLine)
      fail(path_, ": a line is longer than ", byteSize(kLongestLine));
    if (piece.empty())
      buffer.resize(buffer.size() * 2);  // One line fills it.
    else
      visit(piece, offset);
    offset += piece.size();
  }
}

}  // namespace irscope::dumps
