#include "flow/intake.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/spool.h"
#include "base/text.h"
#include "flow/batch_names.h"

namespace weir::flow {
namespace {

using control::Batch;

// The log's header holds all that the catalogue needs, so the catalogue can catch up after a crash.
Batch BatchOfEntry(const log::Entry& entry) {
  const Json& header = entry.header;
  const Json& replaces = header["replaces"];
  const Time arrived = FromMillis(header["arrived"].AsInt());
  return {.sequence = entry.sequence,
          .feed = header["feed"].text(),
          .name = header["name"].is_null()
                      ? fmt::format("batch-{}{}", entry.sequence.value, header["extension"].text())
                      : header["name"].text(),
          .sha256 = entry.sha256,
          .bytes = static_cast<int64_t>(entry.bytes),
          .arrived = arrived,
          .stream = header["stream"].BoolOr(false),
          .idempotency_key = header["key"].text(),
          .location = entry.start,
          .role = replaces.is_null() ? Batch::Role::kOrdinary : Batch::Role::kOffered,
          .from = {replaces.At(0).IntOr(entry.sequence.value)},
          .through = {replaces.At(1).IntOr(entry.sequence.value)},
          .time = arrived};
}

Json HeaderOf(const Arrival& arrival, Time now, const std::optional<Range>& replaces) {
  Json header = Json::Object({{"feed", arrival.feed}, {"arrived", ToMillis(now)}});
  if (!arrival.name.empty()) header.Set("name", arrival.name);
  if (!arrival.extension.empty()) header.Set("extension", arrival.extension);
  if (arrival.stream) header.Set("stream", true);
  if (!arrival.idempotency_key.empty()) header.Set("key", arrival.idempotency_key);
  if (replaces) header.Set("replaces", Json::Array({replaces->from.value, replaces->through.value}));
  return header;
}

// Which of the batches of this name, if any, the arrival repeats.
std::optional<Batch> FindRepeat(const Arrival& arrival, const std::vector<Batch>& namesakes,
                                const std::string& sha256, const std::optional<Range>& replaces) {
  for (const Batch& known : namesakes) {
    if ((known.sha256 != sha256 && known.landed_sha256 != sha256) || known.role == Batch::Role::kWithdrawn)
      continue;
    if (!replaces) return known;
    if (known.role == Batch::Role::kOrdinary) {
      Fail(ErrorCode::kInvalid, "{} has already landed in {} with these very bytes, so it cannot be a resend",
           arrival.name, arrival.feed);
    }
    if (known.from == replaces->from && known.through == replaces->through) return known;
  }
  if (replaces) return {};
  Fail(ErrorCode::kInvalid,
       "{0} already has a batch named {1}, with other bytes; nothing landed. If this file is a new batch, "
       "give it another "
       "name with --name. If it corrects the earlier one, add --replaces {2}",
       arrival.feed, arrival.name, ShellQuote(arrival.name));
}

}  // namespace

void Intake::OpenLog() {
  if (log_) return;
  std::vector<log::Entry> recovered;
  std::unique_ptr<log::Log> log =
      log::Log::Open(files_, folder_.log(), options_.log, ledger_.batches.End(), recovered);
  if (!recovered.empty()) {
    ledger_.database.Transaction([&] {
      for (const log::Entry& entry : recovered) ledger_.batches.Add(BatchOfEntry(entry), entry.end);
    });
  }
  log_ = std::move(log);
}

void Intake::WithLog(const std::function<void(log::Log&)>& work) {
  const std::scoped_lock lock(mutex_);
  try {
    OpenLog();
    work(*log_);
  } catch (...) {
    log_.reset();  // It may be ahead of the catalogue, or have failed a sync. Reopening settles both.
    throw;
  }
}

Landed Intake::Admit(const Arrival& arrival, const std::vector<Landed>& group,
                     std::optional<log::Location>& end) {
  std::vector<Batch> namesakes = ledger_.batches.Named(arrival.feed, arrival.name);
  const bool keyed = !arrival.idempotency_key.empty();
  for (const Landed& earlier : group) {
    if (earlier.batch.feed != arrival.feed) continue;
    if (keyed && earlier.batch.idempotency_key == arrival.idempotency_key) return {earlier.batch, true};
    if (earlier.batch.name == arrival.name) namesakes.push_back(earlier.batch);
  }
  if (const auto known =
          keyed ? ledger_.batches.WithKey(arrival.feed, arrival.idempotency_key) : std::nullopt) {
    return {*known, true};
  }

  std::optional<Range> replaces;
  if (!arrival.replaces.empty()) replaces = ReplacedRange(ledger_.batches, arrival.feed, arrival.replaces);
  std::unique_ptr<ByteSource> spooled;
  if (!namesakes.empty()) {
    const auto spool = std::make_shared<Spool>(files_, folder_.scratch());
    if (replaces) Copy(*arrival.bytes, *spool);
    const std::string sha256 = replaces ? Sha256Hex(*spool->Open()) : Sha256Hex(*arrival.bytes);
    if (const auto known = FindRepeat(arrival, namesakes, sha256, replaces)) return {*known, true};
    spooled = spool->Open();
  }
  const log::Entry entry =
      log_->Append(HeaderOf(arrival, clock_.Now(), replaces), spooled ? *spooled : *arrival.bytes);
  end = entry.end;
  return {BatchOfEntry(entry), false};
}

std::vector<Landed> Intake::Land(const std::vector<Arrival>& arrivals) {
  for (const Arrival& arrival : arrivals) {
    options_.Feed(arrival.feed);
    if (!arrival.name.empty()) CheckBatchName(arrival.name);
  }
  std::vector<Landed> group;
  WithLog([&](log::Log& log) {
    std::optional<log::Location> end;
    for (const Arrival& arrival : arrivals) group.push_back(Admit(arrival, group, end));
    if (!end) return;
    log.Sync();
    ledger_.database.Transaction([&] {
      for (size_t i = 0; i < group.size(); ++i) {
        if (group[i].repeated) continue;
        ledger_.batches.Add(group[i].batch, *end);
        if (arrivals[i].on_commit) arrivals[i].on_commit(group[i].batch);
      }
    });
  });
  return group;
}

}  // namespace weir::flow
