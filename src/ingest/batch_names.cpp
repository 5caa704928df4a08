#include "ingest/batch_names.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "record/batch_files.h"

namespace weir::ingest {

void CheckBatchName(const std::string& name) {
  constexpr size_t kMaxBytes = 200;
  if (name.size() > kMaxBytes || name.find('/') != std::string::npos || Printable(name) != name) {
    Fail(ErrorCode::kInvalid,
         "'{}' cannot name a batch: a name is UTF-8 text of up to {} bytes, without '/' or control "
         "characters. Give "
         "another with --name",
         Shorten(name, 80), kMaxBytes);
  }
}

std::optional<Range> FindPlace(control::Batches& batches, const std::string& feed, const std::string& name) {
  for (const control::Batch& batch : batches.Named(feed, BaseName(name))) {
    if (batch.role != control::Batch::Role::kWithdrawn) return Range{batch.from, batch.through};
  }
  constexpr int64_t kSearched = 10'000;
  std::optional<Range> found;
  for (const control::Batch& batch : batches.Latest(feed, kSearched)) {
    if (record::Stem(batch.name) != name) continue;
    if (found)
      Fail(ErrorCode::kInvalid, "several batches of {} are named {}; give the ending too", feed, name);
    found = Range{batch.from, batch.through};
  }
  return found;
}

Range PlaceOf(control::Batches& batches, const std::string& feed, const std::string& name) {
  if (const std::optional<Range> place = FindPlace(batches, feed, name)) return *place;
  Fail(ErrorCode::kNotFound, "{0} has no batch named {1}. `weir feed show {0}` lists the latest", feed, name);
}

Range ReplacedRange(control::Batches& batches, const std::string& feed, const std::string& replaces) {
  const size_t dots = replaces.find("..", 1);
  Range range;
  if (dots == std::string::npos || !batches.Named(feed, replaces).empty()) {
    range = PlaceOf(batches, feed, replaces);
  } else {
    range = {PlaceOf(batches, feed, replaces.substr(0, dots)).from,
             PlaceOf(batches, feed, replaces.substr(dots + 2)).through};
  }
  if (range.from > range.through)
    Fail(ErrorCode::kInvalid, "{} runs backwards; name the batch that landed first, first", replaces);

  for (const control::Batch& resend : batches.Resends(feed, control::Batch::Role::kResend)) {
    const bool overlaps = resend.from <= range.through && range.from <= resend.through;
    if (overlaps && (resend.from < range.from || resend.through > range.through)) {
      Fail(ErrorCode::kInvalid, "{} already stands in for {}..{}; a new resend must cover all of that",
           resend.name, batches.Get(resend.from).name, batches.Get(resend.through).name);
    }
  }
  return range;
}

}  // namespace weir::ingest
