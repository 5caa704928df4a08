#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "detect/inspection.h"
#include "record/reader.h"

namespace weir::view {

// A batch as products get it: repaired, and without the records set aside. When that changes nothing,
// these are the bytes that landed; otherwise they are written anew in the same layout.
struct View {
  std::string name;
  record::ReadOptions read_options;
  std::function<std::unique_ptr<ByteSource>()> open;  // Safe on any thread.
  // For a batch from Kafka: the same records as whole messages, tombstones included, in the form of
  // log/kafka/messages.h. `open` gives only their values. Safe on any thread.
  std::function<std::unique_ptr<ByteSource>()> open_messages;
  int64_t first_offset = 0;  // With `open_messages`: a record's offset is this plus its line, less one.
  bool rewritten = false;
  std::string sha256;  // Of what `open_messages` gives, or without that `open`.
  int64_t records = 0;

  // The unreadable records that were taken out: their number, and the first few.
  int64_t unreadable_count = 0;
  std::vector<detect::Stray> unreadable;
  std::string misfit;  // Set if some of them are repaired records that the expected schema cannot hold.

  std::unique_ptr<record::Reader> Read() const;
  std::string MeasureSha256() const;
  // Sets `open_messages`, and `open` to give their values under `read_options`.
  void SetMessages(std::function<std::unique_ptr<ByteSource>()> messages);
};

}  // namespace weir::view
