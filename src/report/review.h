#pragma once

#include "view/deps.h"

// How often Weir has been right about a feed, and whether one that is observed can be enforced.
namespace weir::report {

inline constexpr int64_t kDaysToObserve = 7;

// `stored`, brought in line with the feed's present mode. Nothing until the feed has had a batch.
std::optional<control::Observation> ObservationOf(const view::Deps& deps, const config::FeedOptions& feed,
                                                  const std::map<std::string, control::Observation>& stored,
                                                  Time now);
// By the clock or by its batches' times, whichever is more.
int64_t DaysObserved(control::Tables& tables, const std::string& feed,
                     const control::Observation& observation, Time now);

// Its sentences may leave in an alert.
Json FeedReview(const view::Deps& deps, const config::FeedOptions& feed, Time now);

}  // namespace weir::report
