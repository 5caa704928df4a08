#pragma once

#include "flow/engine.h"
#include "net/kafka/admin.h"

// The consumer groups that read a feed's topic themselves. docs/kafka-watching.md lists the keys.
namespace weir::flow {

// {topic, at, problem, groups: [{name, state, members, lag, offsets}]}, without Weir's own groups. If the
// list failed or may be short, `problem` says so, and nothing is thrown.
Json LookAtGroups(net::KafkaAdmin& admin, const Options& options, const FeedOptions& feed, Time now);

// Adds what the configuration makes of such a look, or of none: {feed, notes, undeclared, unseen}, and each
// group's `products`. Ignored groups go.
Json GroupsReport(const Options& options, const FeedOptions& feed, Json look);

// Adds what the incident means for such a report: {incident, first_bad}, and each group's `affected`,
// `passed`, `rewind_to`, `command` and `message`.
Json RewindReport(Engine& engine, const control::Incident& incident, Json report);

}  // namespace weir::flow
