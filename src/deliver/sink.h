#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/file_system.h"
#include "config/options.h"
#include "control/batches.h"
#include "control/products.h"
#include "deliver/checkpoints.h"
#include "view/part.h"
#include "view/view.h"

namespace weir::deliver {

// How a loader's table has a batch. The table's database keeps it, so that the rows can be found again.
struct Form {
  std::vector<std::string> repairs;   // Their digests, in order.
  std::vector<std::string> withheld;  // The fields that are loaded as NULL.
  bool resend = false;

  bool operator==(const Form&) const = default;
  void Members(auto& member) {
    member("repairs", repairs);
    member("withheld", withheld);
    member("resend", resend);
  }
};

// One batch on its way to one product.
struct OutgoingBatch {
  std::string product;
  int64_t generation = 1;
  control::Batch batch;
  view::View view;
  view::Part part;      // That the view has.
  bool verify = false;  // It is part of an approved replay: a sink that can read back what it wrote does so.
  std::string writer;   // Where there are several workers, the one that has it.
  std::span<const FieldPath> fields;  // That the product lists for this feed.
  bool may_be_there = false;          // See MayBeThere.
  std::optional<Form> form;           // Set for a loader.

  // The same on every attempt. One product's ids sort in delivery order.
  std::string id() const;
  // The same with the batch's tag, if it has one, for its place in the log: a restore does not change it.
  std::string lasting_id() const;
};

// Whether the batch landed after a restore and may have landed before it too. A sink may then have it under
// another `id` of this generation.
bool MayBeThere(control::Tables& tables, const control::Batch& batch);

// The records of a batch that a table can never hold, for a NUL character in these fields.
struct Unfit {
  int64_t records = 0;
  std::set<std::string> fields;
};

struct Receipt {
  int64_t records = 0;  // With the unfit ones.
  // A synced file that gets its name once the checkpoint has moved, so that it appears exactly once.
  std::optional<control::StagedFile> staged;
  Unfit unfit;
};

// How much may go to a sink for one commit of the checkpoints.
struct CommitLimits {
  int64_t first_batches = 32;  // Until the sink has shown that it takes all that it is given.
  int64_t batches = 512;
  int64_t batches_per_lane = INT64_MAX;
  int64_t bytes = 32 << 20;
  int64_t batches_of_any_size = 32;
};

// What a sink with transactions needs to find out which of them committed.
struct LaneAccess {
  const config::Options& options;
  const Checkpoints& checkpoints;
  const std::string& name;  // The same for all products that share the sink.
  store::Lock& claims;      // Keeps the claims of its writers apart.
};

// Where a product's records go. One thread uses it at a time. Making one opens nothing. Only Write is a must.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual config::SinkTraits traits() const { return {}; }
  virtual CommitLimits limits() const { return {}; }
  // Refuses a setting that does not suit the product's feeds.
  virtual void CheckInputs(const config::Options& /*options*/,
                           const config::ProductOptions& /*product*/) const {}
  // For `doctor`: tries the sink, delivers nothing, and says what it found; nothing if it cannot be tried.
  // Safe beside Write.
  virtual std::optional<std::string> Check(const std::vector<std::string>& /*feeds*/,
                                           FileSystem& /*files*/) const {
    return {};
  }

  // Returns once the batch is safe, or in the open transaction. An Error delays this product alone, and the
  // batch comes again.
  virtual Receipt Write(const OutgoingBatch& outgoing, FileSystem& files) = 0;
  // Writes the first batch, and with it any of the next that it likes. Only the last receipt may be staged.
  virtual std::vector<Receipt> WriteFirst(std::span<const OutgoingBatch> outgoing_batches,
                                          FileSystem& files) {
    return {Write(outgoing_batches.front(), files)};
  }
  // If not, the checkpoint passes the batch without a write.
  virtual bool HasWorkIn(const OutgoingBatch& outgoing) const {
    return outgoing.view.records != 0 || (!outgoing.view.rewritten && !outgoing.batch.offsets);
  }
  // Whether, for a batch with `verify`, Write itself fails unless what it wrote has the view's digest.
  virtual bool ChecksDigest(const OutgoingBatch& /*outgoing*/) const { return false; }

  // These two are for a sink whose traits say that it `corrects`.

  // The form of each of one feed's batches. That of a batch which the table lacks is the plain one.
  virtual std::vector<Form> FormsOf(const std::string& /*product*/,
                                    std::span<const control::Batch> /*batches*/) {
    return {};
  }
  // In one transaction, turns the rows of `loaded` into those of `due`.
  virtual Unfit Replace(std::span<const OutgoingBatch> /*loaded*/, const OutgoingBatch& /*due*/) {
    return {};
  }

  // The rest is for a sink whose traits are `transactional`.

  // Becomes the one writer of these lanes. Returns whether it had to claim any; the checkpoints may then
  // have moved.
  virtual bool Claim(const std::set<control::Lane>& /*lanes*/, const LaneAccess& /*access*/) { return false; }
  // Lets the next writer of the other lanes start without fencing this one.
  virtual void KeepOnly(const std::set<control::Lane>& /*lanes*/, const LaneAccess& /*access*/) {}
  // Does all but commit: gives `progress` its turns, and adds it to the transaction.
  virtual void Prepare(std::span<const OutgoingBatch> /*outgoing_batches*/, Progress& /*progress*/,
                       const LaneAccess& /*access*/) {}
  virtual void Commit(const Progress& /*progress*/) {}
  virtual void Abort() {}  // And gives up its lanes.
};

// A file of src/sinks adds its kind with a constant of this type. `make` gets the whole `sink:`
// setting when that has the key `kind`.
struct SinkRegistration {
  SinkRegistration(std::string kind, std::function<std::shared_ptr<Sink>(const Setting&)> make);
};

std::shared_ptr<Sink> MakeSink(const Setting& sink);
config::SinkTraits DescribeSink(const Setting& sink);

}  // namespace weir::deliver
