#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "config/options.h"
#include "config/state_folder.h"
#include "control/tables.h"
#include "log/embedded/segment_log.h"

namespace weir::ingest {

struct Arrival {
  std::string feed;
  std::string name;  // Left empty, it is `batch-N` and `extension`.
  std::string extension;
  ByteSource* bytes = nullptr;
  bool stream = false;
  std::string idempotency_key;
  std::string replaces;  // A batch's name, or FIRST..LAST. It then lands as an offered resend.
  // Runs in the transaction that records the batch, and not for a repeat.
  std::function<void(const control::Batch&)> on_commit;
};

struct Landed {
  control::Batch batch;
  bool repeated = false;  // It had landed before, under the same key or the same name and bytes.
};

// What a partition's owner has read since its cursor.
struct TopicBatch {
  int64_t epoch = 0;
  int64_t cursor = 0;
  log::Offsets offsets;                    // Without messages it only moves the cursor.
  std::shared_ptr<const std::string> run;  // As in log/kafka/messages.h.
  std::string sha256;
  control::Fingerprint fingerprint;

  bool fenced = false;  // Set by landing: the partition has had another owner since, and nothing landed.
  std::optional<control::Batch> batch;  // Set by landing.
};

// Puts batches in the log and its catalogue. It never waits for inspection or delivery. Safe on any
// thread of the process that has the state folder's lock.
class Intake {
 public:
  Intake(FileSystem& files, const Clock& clock, const config::Options& options, control::Tables& tables,
         const log::Options& segments = {})
      : files_(files),
        clock_(clock),
        folder_(options.state),
        options_(options),
        tables_(tables),
        segments_(segments) {}

  // Durable once it returns, with one sync and one commit for all. Other bytes under a known name
  // throw Error(kInvalid). After any error some may have landed, and sending them again is harmless
  // if they have a name or a key.
  std::vector<Landed> Land(const std::vector<Arrival>& arrivals);

  // Lands pieces of different partitions, and moves their cursors, with one commit.
  void LandFromTopic(const std::string& feed, std::span<TopicBatch> pieces);

  // Catalogues what a crash left in the log, then runs `work` while nothing lands.
  void WithLog(const std::function<void(log::SegmentLog&)>& work);

 private:
  void OpenLog();
  void Catalogue(const control::Batch& batch, std::optional<log::Location> end);
  Landed Admit(const Arrival& arrival, const std::vector<Landed>& group, std::optional<log::Location>& end);

  FileSystem& files_;
  const Clock& clock_;
  const config::StateFolder& folder_;
  const config::Options& options_;
  control::Tables& tables_;

  const log::Options segments_;

  std::mutex mutex_;
  std::unique_ptr<log::SegmentLog> log_;
};

}  // namespace weir::ingest
