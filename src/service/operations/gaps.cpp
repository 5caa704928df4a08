#include "sources/kafka/gaps.h"

#include "service/outcome.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

Json SkipGap(const Call& call) {
  const bool dry_run = call.arguments["dry_run"].BoolOr(false);
  Json result = sources::SkipGaps(
      call.workspace.for_sources(),
      {.feed = call.Text("feed"), .reason = call.Text("reason"), .by = call.caller.name, .dry_run = dry_run});
  if (!dry_run) AdvanceInto(result, call.workspace, call.Text("feed"));
  return result;
}

const OperationRegistration kGapOperations{
    {.name = "skip_gap",
     .summary = "Go on without the messages that a feed's Kafka topic has lost",
     .role = Role::kApprove,
     .route = "POST /v1/feeds/{feed}/skip-gap",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true},
                    {"reason", "For the audit trail"},
                    {"dry_run", "Only say what is lost", Parameter::Type::kBool}},
     .run = SkipGap},
};

}  // namespace
}  // namespace weir::service
