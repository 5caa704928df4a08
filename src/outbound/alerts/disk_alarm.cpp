#include "outbound/alerts/disk_alarm.h"

#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "outbound/alerts/alerts.h"

namespace weir::outbound {
namespace {

// An empty file, which a full disk usually still takes. With it, the next process can end the alert.
constexpr std::string_view kDiskMarker = "disk-full-since-";
constexpr size_t kDiskProbeBytes = 64 << 10;
// More, so that a disk on the brink does not ring over and over.
constexpr size_t kDiskRecoveredBytes = 4 << 20;

Message DiskMessage(const std::string& folder, Time since, const std::string& problem) {
  return {
      .event = "disk_full",
      .thread = fmt::format("disk-{:016x}-{}", Hash64(folder), ToMillis(since)),
      .severity = detect::Severity::kBreaking,
      .title = fmt::format("Weir cannot write to {}", folder),
      .started = since,
      .sections = {{"What happened", {problem}},
                   {"Effect",
                    {"Weir refuses new data, and can neither deliver nor send other alerts. It goes on by "
                     "itself once the disk takes writes again."}},
                   {"Next", {"df -h " + ShellQuote(folder)}, true}},
      .data = Json::Object()};
}

}  // namespace

DiskAlarm::DiskAlarm(FileSystem& files, std::string folder, std::vector<Destination> destinations)
    : files_(files), folder_(std::move(folder)), destinations_(std::move(destinations)) {
  for (const std::string& name : files_.List(folder_)) {
    if (!name.starts_with(kDiskMarker)) continue;
    if (const auto millis = ParseInt(name.substr(kDiskMarker.size()))) since_ = FromMillis(*millis);
  }
  announced_ = since_.has_value();
}

std::string DiskAlarm::MarkerPath() const {
  return JoinPath(folder_, fmt::format("{}{}", kDiskMarker, ToMillis(since_.value_or(Time()))));
}

void DiskAlarm::LeaveMarker() const {
  try {
    files_.Open(MarkerPath(), FileSystem::Mode::kUpdate);
  } catch (const Error&) {
    return;  // Only this process can end the alert, then.
  }
}

// Returns what went wrong. Unlike the free space, a write also shows a quota and a read-only disk.
std::string DiskAlarm::TryWriting() const {
  const std::string path = JoinPath(folder_, "disk-probe");
  try {
    const std::unique_ptr<File> probe = files_.Open(path, FileSystem::Mode::kReplace);
    files_.Remove(path);
    probe->WriteAt(0, std::string(since_ ? kDiskRecoveredBytes : kDiskProbeBytes, '\0'));
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

bool DiskAlarm::TellAll(const Message& message, Time now, const std::atomic<bool>* cancel) {
  bool all = true;
  for (const Destination& destination : destinations_) {
    const Envelope envelope{
        .id = "msg_" + Sha256Hex(destination.name + message.thread + message.event).substr(0, 24),
        .thread = "weir-" + message.thread,
        .first = message.status == Message::Status::kFiring,
        .now = now};
    if (!Routes(destination, message) || sent_.contains(envelope.id)) continue;
    if (SendAlert(destination, message, envelope, cancel).outcome == SendResult::Outcome::kTryAgain) {
      all = false;
    } else {
      sent_.insert(envelope.id);
    }
  }
  return all;
}

void DiskAlarm::Run(Time now, const std::atomic<bool>* cancel) {
  if (destinations_.empty()) return;
  if (const std::string problem = TryWriting(); !problem.empty()) {
    if (!since_) since_ = now;
    if (announced_ || !TellAll(DiskMessage(folder_, *since_, problem), now, cancel)) return;
    announced_ = true;
    LeaveMarker();
    return;
  }
  if (!since_) return;
  if (!TellAll(EndOf(DiskMessage(folder_, *since_, "The disk took no writes"), now).message, now, cancel))
    return;
  files_.Remove(MarkerPath());
  since_.reset();
  announced_ = false;
  sent_.clear();
}

}  // namespace weir::outbound
