#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/file_system.h"
#include "control/batches.h"
#include "control/products.h"
#include "flow/view.h"

namespace weir::flow {

struct Options;
struct ProductOptions;

// One batch on its way to one product.
struct Parcel {
  std::string product;
  int64_t generation = 1;
  control::Batch batch;
  View view;
  bool verify = false;  // It is part of an approved replay: a sink that can read back what it wrote does so.
  std::string writer;   // Where there are several workers, the one that has it.

  // The same on every attempt. One product's ids sort in delivery order.
  std::string id() const;
};

struct Receipt {
  int64_t records = 0;
  // A synced file that gets its name once the checkpoint has moved, so that it appears exactly once.
  std::optional<control::StagedFile> staged;
};

// Where a product's records go. One thread uses it at a time. Making one opens nothing.
class Sink {
 public:
  virtual ~Sink() = default;

  // Returns once the parcel is safe. An Error delays this product alone, and the parcel comes again.
  virtual Receipt Write(const Parcel& parcel, FileSystem& files) = 0;
  // Writes the first parcel, and with it any of the next that it likes. Only the last receipt may be staged.
  virtual std::vector<Receipt> WriteFirst(std::span<const Parcel> parcels, FileSystem& files) {
    return {Write(parcels.front(), files)};
  }
  // Whether, for a parcel with `verify`, Write itself fails unless what it wrote has the view's digest.
  virtual bool ChecksDigest(const Parcel& /*parcel*/) const { return false; }
  // Whether its reader comes for the parcels, so that Write is never called.
  virtual bool IsPulled() const { return false; }
  // Names what no other product may write the same feed to; empty if it can be shared.
  virtual std::string ExclusivePlace() const { return {}; }
  // Names a place where products with the same inputs get each record from one write; see flow/sharing.h.
  virtual std::string SharedPlace() const { return {}; }
  // Refuses a setting that does not suit the product's feeds.
  virtual void CheckInputs(const Options& /*options*/, const ProductOptions& /*product*/) const {}
};

// A file of src/flow/sinks adds its kind with a constant of this type. `make` gets the whole `sink:`
// setting when that has the key `kind`.
struct SinkRegistration {
  SinkRegistration(std::string kind, std::function<std::shared_ptr<Sink>(const Setting&)> make);
};

std::shared_ptr<Sink> MakeSink(const Setting& sink);

}  // namespace weir::flow
