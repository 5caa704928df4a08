#pragma once

#include "cli/session.h"

namespace weir::cli {

// Text that several commands print.

std::string Names(const Json& names);  // "a, b and c", or "none".
// "offset 7", or "offsets 0:7 1:12" for several partitions, from {partition: offset}.
std::string OffsetsInWords(const Json& offsets);

// "contained", "awaiting approval", or "open in observe mode" if it holds nobody for that reason.
std::string StateInWords(const Json& incident);
std::string SnoozeInWords(const Json& snooze);
std::string ExpectationInWords(const Json& expectation);

void PrintRunning(const Json& incident);
// A summary from `incidents`: who is held, who still runs, and the next command.
void PrintIncidentLines(const Json& incident, const Session& session);
// One for each model of a reply's rebuilds.
std::vector<std::string> RebuildLines(const Json& rebuilds, const Session& session);
void PrintNext(const Json& command, const Session& session);

void PrintDelivered(const Json& result);
// Prints a result's `failures`, `stalled` and `warnings` to stderr, whatever the format. The status is
// 2 if something on this machine kept records from a product; a receiver that is down only delays them.
int ReportTrouble(const Json& result);

std::string ArrivalInWords(const Json& knowledge);  // "snapshots, keyed by id". Empty while it is not known.

void PrintShadow(const Json& report, const Session& session);
void PrintEvidence(const Json& report);  // Of a shadow run. One that an earlier Weir stored has none.

inline const Argument kFeedArgument{"FEED", "The feed", Argument::Type::kText, true};
inline const Argument kReasonArgument{"--reason", "Why, for the audit trail", Argument::Type::kText, true};

}  // namespace weir::cli
