#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log_places.h"
#include "detect/inspection.h"
#include "store/database.h"

namespace weir::control {

// One entry of the landing log, and what is known about it.
struct Batch {
  enum class Role { kOrdinary, kOffered, kResend, kWithdrawn };  // An offered resend awaits approval.

  Sequence sequence;
  std::string feed;
  std::string name;
  std::string sha256;
  int64_t bytes = 0;
  Time arrived;
  bool stream = false;
  std::string idempotency_key;
  log::Location location;
  std::optional<log::Offsets>
      offsets;            // Set if it came from Kafka. Its bytes are then log/kafka/messages.h's.
  bool in_topic = false;  // Those bytes are in the source topic, and not in the embedded log.
  bool expired = false;   // Retention has removed its bytes from the log.
  bool archived = false;  // The archive has them.

  Role role = Role::kOrdinary;
  // Its place in the order of delivery: its own sequence, or for a resend those it replaces.
  Sequence from;
  Sequence through;

  bool inspected = false;
  std::optional<detect::Scope> recheck;  // Inspected before; only this is to be judged again.
  Time time;
  int64_t records = 0;  // That products get: repaired, and without those set aside.
  int64_t unreadable = 0;
  std::string landed_sha256;  // Set when erasure has changed its bytes since.
  // A digest of its bytes and its producer's name or key for it, so the same if it lands again after a
  // restore. Empty without a name or key, for a resend, and if an earlier release landed it.
  std::string tag;

  bool readable() const { return !expired || archived; }
};

// A batch without the records that were erased from it.
struct ErasedBatch {
  std::string sha256;
  int64_t bytes = 0;
  int64_t records = 0;
  int64_t unreadable = 0;
  std::optional<int64_t> messages;  // For a batch from Kafka.
};

constexpr Sequence kEndOfLog{INT64_MAX};

// The catalogue of the landing log.
class Batches {
 public:
  explicit Batches(store::Database& database) : database_(database) {}

  // `end` is where its entry in the embedded log ends, if it has one.
  void Add(const Batch& batch, std::optional<log::Location> end);
  // For a batch without such an entry. Call it in the transaction that adds the batch.
  Sequence NextSequence();
  log::Mark End();          // Its sequence is the last of any batch.
  log::Mark EmbeddedEnd();  // The embedded log's last entry.

  Batch Get(Sequence sequence);
  std::optional<Batch> FirstFrom(Sequence sequence);  // Of any feed. Sequences may have gaps.
  std::vector<Batch> Named(const std::string& feed, const std::string& name);  // In landing order.
  std::optional<Batch> WithKey(const std::string& feed, const std::string& idempotency_key);
  std::vector<Batch> Resends(const std::string& feed, Batch::Role role);

  // What a reader of the feed gets after checkpoint `after`, through `until`, in order. A resend stands
  // in for its originals unless the reader has passed the first of them. `offered` count as approved.
  std::vector<Batch> After(const std::string& feed, Sequence after, Sequence until = kEndOfLog,
                           int64_t limit = INT64_MAX, const std::vector<Batch>& offered = {});
  std::vector<Batch> Latest(const std::string& feed, int64_t limit,
                            Sequence before = kEndOfLog);  // Newest first.
  // One partition's batches after `after` and through `until`, in order, inspected or not.
  std::vector<Batch> OfPartition(const std::string& feed, int32_t partition, Sequence after,
                                 Sequence until = kEndOfLog, int64_t limit = INT64_MAX);
  // The partition's first batch that ends after `offset`.
  std::optional<Batch> AtOffset(const std::string& feed, int32_t partition, int64_t offset);
  std::vector<Batch> Unarchived(Sequence after, int64_t limit);  // Of any feed, and not expired.
  std::vector<Batch> Uninspected(const std::string& feed, int64_t limit);
  int64_t CountUninspected(const std::string& feed);  // Without resends.
  Sequence LastInspected(const std::string& feed);    // Without resends. Zero if there is none.
  std::vector<std::string> FeedNames();               // Those that have left the configuration too.
  std::vector<std::string> FeedsAwaitingInspection();
  int64_t Records(const std::string& feed, Sequence after, Sequence until = kEndOfLog);
  // The last of the feed's batches that retention has removed. Zero if there is none.
  Sequence LastExpired(const std::string& feed);

  void MarkInspected(Sequence sequence, const detect::Inspection& inspection);
  void MarkForRecheck(const Batch& batch, detect::Scope scope);
  void SetRecords(Sequence sequence, int64_t records);
  // Stores what is left of a batch from Kafka: its digest, size, messages, records and unreadable ones.
  void Restate(const Batch& left, const std::vector<detect::Stray>& strays);
  void NoteErasure(Sequence sequence, const ErasedBatch& left);
  void SetRole(Sequence sequence, Batch::Role role);
  void SetArchived(Sequence sequence);

  // Records that `tolerate` set aside, by their index in the batch as it landed.
  void AddStrays(Sequence sequence, const std::vector<detect::Stray>& strays);
  std::vector<detect::Stray> Strays(Sequence sequence);
  void ClearStrays(Sequence sequence);
  Sequence FirstWithStrays(Sequence from);  // kEndOfLog if there is none.

 private:
  std::vector<Batch> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
