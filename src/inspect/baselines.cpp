#include "inspect/baselines.h"

#include <utility>

namespace weir::inspect {

detect::Baseline LoadBaseline(const config::Options& options, control::Tables& tables,
                              const std::string& feed) {
  return detect::Baseline(options.Feed(feed).detect, tables.feeds.Baseline(feed));
}

Baselines::Baselines(const config::Options& options, control::Tables& tables)
    : options_(options), tables_(tables) {
  for (const config::FeedOptions& feed : options.feeds) cached_.try_emplace(feed.name, feed.detect);
}

void Baselines::Lend(const std::string& feed, const std::function<void(detect::Baseline&)>& work, bool anew) {
  const config::FeedOptions& options = options_.Feed(feed);
  Cached& cached = cached_.at(feed);
  std::optional<detect::Baseline> baseline = std::exchange(cached.baseline, std::nullopt);
  const int64_t stored = tables_.feeds.BaselineVersion(feed);
  if (anew) {
    baseline.emplace(options.detect);
  } else if (!baseline || cached.version != stored) {
    baseline = LoadBaseline(options_, tables_, feed);
  }
  cached.version = stored;
  cached.lent = &*baseline;
  try {
    work(*baseline);
  } catch (...) {
    cached.lent = nullptr;
    throw;
  }
  cached.lent = nullptr;
  std::shared_ptr<const detect::Assumptions> assumptions = baseline->assumptions();
  cached.baseline = std::move(baseline);
  const std::scoped_lock lock(mutex_);
  cached.assumptions.swap(assumptions);
}

std::shared_ptr<const detect::Assumptions> Baselines::LastAssumptions(const std::string& feed) {
  const std::scoped_lock lock(mutex_);
  return cached_.at(feed).assumptions;
}

void Baselines::Save(const std::string& feed, const detect::Baseline& baseline) {
  const int64_t version = tables_.feeds.SetBaseline(feed, baseline.Save(), baseline.Summary());
  const auto cached = cached_.find(feed);
  if (cached != cached_.end() && cached->second.lent == &baseline) cached->second.version = version;
}

}  // namespace weir::inspect
