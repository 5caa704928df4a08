#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "log/embedded/segment_log.h"
#include "support/simulated_disk.h"

namespace weir::log {

using testing::SimulatedDisk;
using Fault = SimulatedDisk::Fault;

inline const std::string kFolder = "/state/log";
inline const std::string kFirstSegment = "/state/log/000000000001.log";
inline constexpr Options kTiny{.segment_bytes = 500, .frame_bytes = 32};

// Different for each number, and of lengths on both sides of a frame.
inline std::string Payload(int number) {
  std::string payload;
  for (int i = 0; i < number * 5 % 11; ++i) payload += fmt::format("<{:03}.{:02}>", number, i);
  return payload;
}

inline Entry Append(SegmentLog& log, int number) {
  return log.Append(Json::Object({{"number", number}}), *StringSource(Payload(number)));
}

inline Mark MarkOf(const Entry& entry) { return {entry.sequence, entry.end}; }

inline std::string Read(FileSystem& files, const Entry& entry, const std::string& folder = kFolder) {
  return ReadAll(*ReadEntry(files, folder, entry.sequence, entry.start));
}

struct Opened {
  Opened(FileSystem& files, const Mark& mark = {}, const Options& options = kTiny)
      : log(SegmentLog::Open(files, kFolder, options, mark, recovered)) {}

  std::vector<Entry> recovered;
  std::unique_ptr<SegmentLog> log;
};

// Entries 1 to `count`, each synced.
inline std::vector<Entry> Fill(FileSystem& files, int count, const Options& options = kTiny) {
  const Opened opened(files, {}, options);
  std::vector<Entry> entries;
  for (int number = 1; number <= count; ++number) {
    entries.push_back(Append(*opened.log, number));
    opened.log->Sync();
  }
  return entries;
}

// The message of the error that `call` throws with this code; empty if it throws none.
inline std::string Failure(ErrorCode code, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() != code) throw;
    return error.what();
  }
  return "";
}

}  // namespace weir::log
