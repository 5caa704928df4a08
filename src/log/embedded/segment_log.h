#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "base/ids.h"
#include "base/json.h"
#include "base/log_places.h"

namespace weir::log {

struct Options {
  uint64_t segment_bytes = 64 << 20;  // A new entry starts a new segment once the last is this long.
  uint32_t frame_bytes = 1 << 20;
};

// One batch, exactly as it arrived.
struct Entry {
  Sequence sequence;
  Json header;  // The caller's: feed, name and so on.
  uint64_t bytes = 0;
  std::string sha256;
  Location start;
  Location end;
};

struct SegmentInfo {
  int64_t number = 0;
  uint64_t bytes = 0;
  Sequence first;
  Sequence last;  // Before `first` if it is empty.
};

// The embedded log's files: one order across feeds, append only. One writer at a time, which the caller's
// lock on the state folder ensures. Any thread may call it.
class SegmentLog {
 public:
  // Syncs and returns in `recovered` the whole entries after `durable`, and cuts off a torn tail.
  // Throws Error(kCorrupt) if the log ends before `durable`, has a newer format, or is damaged at a
  // place that later entries show was once durable.
  static std::unique_ptr<SegmentLog> Open(FileSystem& files, const std::string& directory,
                                          const Options& options, const Mark& durable,
                                          std::vector<Entry>& recovered);
  virtual ~SegmentLog() = default;

  // Streams an entry in. It is durable after the next Sync. If this throws, the entry is not there
  // and earlier ones are unharmed.
  virtual Entry Append(const Json& header, ByteSource& bytes) = 0;
  // After a failed sync the kernel may have dropped pages, so every later write fails until reopening.
  virtual void Sync() = 0;

  // Oldest first. The last is the one being written.
  virtual std::vector<SegmentInfo> Segments() = 0;
  // Starts a new segment, so that the entries so far can be dropped. Does nothing if the last is empty.
  virtual void Seal() = 0;
  // Leaves out the next `count` sequences, durably. A restored log uses it to avoid those that the
  // original went on to give out.
  virtual void Skip(int64_t count) = 0;
  // Removes the segments numbered below `segment`, but never the last.
  virtual void DropBefore(int64_t segment) = 0;

  // For erasure: gives a synced entry other bytes, durably, and overwrites the old ones. Its sequence,
  // header and locations stay. `bytes` may read from the entry itself. After a crash, readers get
  // the old bytes or the new, and Open finishes the overwriting.
  virtual Entry Replace(Sequence sequence, Location start, ByteSource& bytes) = 0;
};

// Reads a synced entry's bytes, checking them as it goes; damage throws Error(kCorrupt). Needs no
// open Log and no lock.
std::unique_ptr<ByteSource> ReadEntry(FileSystem& files, const std::string& directory, Sequence sequence,
                                      Location start);

// Copies the log up to `end`, durably, while a writer may be appending. The caller keeps DropBefore
// and Replace from running meanwhile.
void CopyLog(FileSystem& files, const std::string& from, const std::string& to, const Mark& end);

}  // namespace weir::log
