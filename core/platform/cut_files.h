#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Reading a mapped file that someone has truncated raises SIGBUS. We catch it, let the read go on
// with zeros, and see to it that nothing is made of them.

namespace irscope {

/// For as long as it lives, a fault within these bytes is put down to that file.
class GuardedMapping {
 public:
  GuardedMapping(void* address, size_t size, const std::string& path);
  GuardedMapping(const GuardedMapping&) = delete;
  GuardedMapping& operator=(const GuardedMapping&) = delete;
  ~GuardedMapping();

  struct Slot;

 private:
  Slot* slot_;
};

/// How many such faults there have been. Work that has seen it rise may have read zeros.
uint64_t countOfCuts();
/// The files that are mapped with zeros in place of what they have lost.
std::vector<std::string> cutFiles();
/// Throws an `Error` that names them, if there are any.
void failIfFilesAreCut();
/// Nothing will be computed any more from what is mapped of these files.
void forgetCuts(const std::vector<std::string>& paths);

/// For a program with nothing to save: a fault ends it at once, with a message and this status.
void exitOnCuts(int status);

}  // namespace irscope
