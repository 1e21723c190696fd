#include "core/platform/cut_files.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>

#include "core/support/error.h"

namespace irscope {

/// The handler may take no lock, so slots form a list that only grows, and are used again.
struct GuardedMapping::Slot {
  /// Null while the slot is free.
  std::atomic<char*> begin = nullptr;
  std::atomic<size_t> size = 0;
  std::atomic<bool> isCut = false;
  std::string path;
  Slot* next = nullptr;
};

namespace {

using Slot = GuardedMapping::Slot;

constexpr std::string_view kCutShort = ": it was cut short while it was open";

struct Guards {
  std::mutex mutex;
  std::atomic<Slot*> slots = nullptr;
  std::vector<Slot*> free;
  std::atomic<uint64_t> cuts = 0;
  std::atomic<int> exitStatus = -1;
  size_t pageSize = ::sysconf(_SC_PAGESIZE);
  struct sigaction earlier{};
};

/// Never destroyed: a mapping may outlive everything else.
Guards& guards() {
  static auto* const kGuards = new Guards;
  return *kGuards;
}

[[noreturn]] void leave(const Slot& slot, int status) {
  for (const std::string_view part :
       {std::string_view("irscope: "), std::string_view(slot.path), kCutShort, {"\n"}})
    if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  ::_exit(status);
}

void onBusError(int signal, siginfo_t* info, void* /*context*/) {
  Guards& all = guards();
  char* const address = static_cast<char*>(info->si_addr);
  for (Slot* slot = all.slots; slot != nullptr; slot = slot->next) {
    char* const begin = slot->begin;
    if (begin == nullptr || address < begin || address >= begin + slot->size) continue;
    if (all.exitStatus >= 0) leave(*slot, all.exitStatus);
    slot->isCut = true;
    ++all.cuts;
    const size_t kept = (address - begin) / all.pageSize * all.pageSize;
    if (::mmap(begin + kept, slot->size - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0) != MAP_FAILED)
      return;
  }
  ::sigaction(signal, &all.earlier, nullptr);
  ::raise(signal);
}

}  // namespace

GuardedMapping::GuardedMapping(void* address, size_t size, const std::string& path) {
  Guards& all = guards();
  const std::lock_guard lock(all.mutex);
  if (all.slots == nullptr) {
    struct sigaction action{};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    ::sigaction(SIGBUS, &action, &all.earlier);
  }
  if (all.free.empty()) all.slots = all.free.emplace_back(new Slot{.next = all.slots});
  slot_ = all.free.back();
  all.free.pop_back();
  slot_->path = path;
  slot_->size = size;
  slot_->begin = static_cast<char*>(address);
}

GuardedMapping::~GuardedMapping() {
  const std::lock_guard lock(guards().mutex);
  slot_->begin = nullptr;
  slot_->isCut = false;
  guards().free.push_back(slot_);
}

uint64_t countOfCuts() { return guards().cuts; }

std::vector<std::string> cutFiles() {
  std::vector<std::string> paths;
  if (countOfCuts() == 0) return paths;
  const std::lock_guard lock(guards().mutex);
  for (const Slot* slot = guards().slots; slot != nullptr; slot = slot->next)
    if (slot->isCut && std::ranges::count(paths, slot->path) == 0) paths.push_back(slot->path);
  return paths;
}

void failIfFilesAreCut() {
  if (const std::vector<std::string> paths = cutFiles(); !paths.empty())
    fail(listed(paths), kCutShort, ", so nothing is run or written until the model is read again");
}

void forgetCuts(const std::vector<std::string>& paths) {
  const std::lock_guard lock(guards().mutex);
  for (Slot* slot = guards().slots; slot != nullptr; slot = slot->next)
    if (std::ranges::count(paths, slot->path) > 0) slot->isCut = false;
}

void exitOnCuts(int status) { guards().exitStatus = status; }

}  // namespace irscope
