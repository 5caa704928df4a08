#pragma once

#include <memory>
#include <vector>

#include "detect/inspection.h"
#include "record/reader.h"

namespace weir::detect {

// What one check needs to know of one batch. It refers to neither the reader nor the observer.
struct Observation {
  Observation() = default;
  Observation(Observation&&) = default;
  Observation& operator=(Observation&&) = default;
  virtual ~Observation() = default;

  virtual size_t Bytes() const { return 0; }  // About how much memory it holds besides `strays`.

  std::vector<Stray> strays;  // The records that its check may set aside.
};

// The half of a Check that reads records. It knows the feed's options and nothing that the feed has learned.
// It serves batch after batch, on one thread at a time.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void Begin(record::Reader& reader) = 0;
  virtual bool needs_records() const { return true; }      // Of the batch that it has begun.
  virtual void Observe(const record::Record& record) = 0;  // Each readable one.
  virtual std::unique_ptr<Observation> Finish() = 0;
};

}  // namespace weir::detect
