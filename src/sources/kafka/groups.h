#pragma once

#include "net/kafka/admin.h"
#include "view/deps.h"

// The consumer groups that read a feed's topic themselves. docs/kafka-watching.md lists the keys.
namespace weir::sources {

// {topic, at, problem, groups: [{name, state, members, lag, offsets}]}, without Weir's own groups. If the
// list failed or may be short, `problem` says so, and nothing is thrown.
Json LookAtGroups(net::KafkaAdmin& admin, const config::Options& options, const config::FeedOptions& feed,
                  Time now);

// Adds what the configuration makes of such a look, or of none: {feed, notes, undeclared, unseen}, and each
// group's `products`. Ignored groups go.
Json GroupsReport(const config::Options& options, const config::FeedOptions& feed, Json look);

// Adds what the incident means for such a report: {incident, first_bad}, and each group's `affected`,
// `passed`, `rewind_to`, `command` and `message`.
Json RewindReport(const view::Deps& deps, const control::Incident& incident, Json report);

}  // namespace weir::sources
