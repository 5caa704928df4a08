#pragma once

#include <atomic>

#include "deliver/deps.h"
#include "deliver/sink.h"

// A loader fills a table that dbt's models share. While some of them are held it keeps loading, without the
// fields that hold them, and afterwards it corrects the rows that it has loaded.
namespace weir::deliver {

// The form in which a loader would get each batch of a feed now.
class DueForms {
 public:
  DueForms(const view::Deps& deps, const std::string& feed);

  Form Of(const control::Batch& batch) const;

 private:
  std::vector<control::ApprovedRepair> repairs_;
  std::vector<control::StoredFinding> holding_;
};

// The findings of the feed's open incidents that hold a model.
std::vector<control::StoredFinding> FindingsThatHoldModels(const view::Deps& deps, const std::string& feed);

// Does the corrections that were asked for, as far as the loader has got. Call it as its one writer.
void Correct(const Deps& deps, const config::ProductOptions& loader, Sink& sink,
             const std::atomic<bool>* stop);

}  // namespace weir::deliver
