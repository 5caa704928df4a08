#include "service/topics/scan_topic.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::service {
namespace {

// Puts the message's place where the entry has a line.
void PlaceInTopic(Json& entry, const SampleTrail& trail, const std::string& topic, const char* label) {
  const int64_t line = entry["line"].IntOr(0);
  entry.Erase("line");
  entry.Erase("path");
  if (line < 1 || line > std::ssize(trail.places)) return;
  const MessagePlace& place = trail.places[static_cast<size_t>(line - 1)];
  const std::string where = fmt::format("partition {}, offset {}", place.partition, place.offset);
  entry.Set("partition", place.partition);
  entry.Set("offset", place.offset);
  entry.Set("time", place.timestamp < 0 ? Json() : Json(FormatTime(FromMillis(place.timestamp))));
  if (label != nullptr) entry.Set(label, fmt::format("{}, {}", topic, where));
  if (entry["message"].is_string())
    entry.Set("message",
              ReplaceAll(entry["message"].text(), fmt::format("on line {}:", line), "at " + where + ":"));
}

}  // namespace

Json ScanTopic(FileSystem& files, ScanRequest request, const TopicAddress& address,
               const SampleRange& range) {
  SampleTrail trail;
  request.paths = {address.topic};
  request.open = [&, read = request.read] { return SampleTopic(address, range, read, trail); };
  Json scan = Scan(files, request);
  for (Json& window : scan.Find("timeline")->items()) PlaceInTopic(window, trail, address.topic, "name");
  for (Json& finding : scan.Find("findings")->items()) {
    PlaceInTopic(finding, trail, address.topic, "batch");
    if (finding["kind"].text() != "unreadable" || finding["detail"]["records"].is_null()) continue;
    for (Json& record : finding.Find("detail")->Find("records")->items())
      PlaceInTopic(record, trail, address.topic, nullptr);
  }
  scan.Set("batches", scan["timeline"].items().size());
  scan.Set("topic", address.topic);
  scan.Set("partitions", std::move(trail.partitions));
  scan.Set("tombstones", trail.tombstones);
  scan.Set("deleted", trail.deleted);
  return scan;
}

}  // namespace weir::service
