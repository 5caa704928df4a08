#include "contain/snoozing.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::contain {
namespace {

using control::Snooze;
using detect::Kind;

// Not what a person asked for, and not what says that data is being lost or goes unchecked.
bool MayBeSnoozed(const detect::Finding& finding) {
  if (finding.kind == Kind::kSourceFailed) return finding.severity != detect::Severity::kBreaking;
  return finding.subject != kContainedByHand && finding.kind != Kind::kBacklogExpiring &&
         finding.kind != Kind::kCheckFailed;
}

std::optional<Snooze> UnendedOn(control::Tables& tables, const std::string& feed,
                                const std::optional<FieldPath>& field) {
  for (Snooze& snooze : tables.snoozes.Unended(feed)) {
    if (snooze.field == field) return std::move(snooze);
  }
  return std::nullopt;
}

// In a transaction.
void CloseSnooze(control::Tables& tables, Snooze& snooze, Time now, const std::string& by) {
  snooze.ended = true;
  snooze.until = std::min(snooze.until, now);
  tables.snoozes.Save(snooze);
  const std::vector<control::StoredFinding> hidden = tables.findings.HiddenBy(snooze.feed, snooze.id);
  const int64_t lasting = std::ranges::count(hidden, false, &control::StoredFinding::over);
  std::string what = hidden.empty() ? "nothing" : Count(std::ssize(hidden), "finding");
  if (lasting != 0) what += fmt::format(", of which {} {} on", lasting, lasting == 1 ? "goes" : "go");
  tables.Record({.feed = snooze.feed,
                 .type = control::EventType::kSnoozeEnded,
                 .actor = by,
                 .message = fmt::format("The snooze of {} has ended. It hid {}", snooze.subject(), what),
                 .detail = control::details::Snooze{snooze.id}});
}

}  // namespace

const Snooze* SnoozesInForce::Covering(const detect::Finding& finding) {
  if (!snoozes_) snoozes_ = deps_.tables.snoozes.Unended(feed_);
  const auto covering = std::ranges::find_if(*snoozes_, [&](const Snooze& snooze) {
    return snooze.InForce(deps_.clock.Now()) &&
           (!snooze.field || (finding.field && snooze.field->Covers(*finding.field)));
  });
  return covering != snoozes_->end() && MayBeSnoozed(finding) ? &*covering : nullptr;
}

Snooze BeginSnooze(const Deps& deps, Snooze wanted) {
  if (Trim(wanted.reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  wanted.since = deps.clock.Now();
  if (wanted.until <= wanted.since)
    Fail(ErrorCode::kInvalid, "a snooze must end in the future, and {} has passed", FormatTime(wanted.until));
  EndDueSnoozes(deps, wanted.since);
  deps.locks.Decide([&] {
    if (const std::optional<Snooze> earlier = UnendedOn(deps.tables, wanted.feed, wanted.field))
      std::tie(wanted.id, wanted.since) = std::tie(earlier->id, earlier->since);
    deps.tables.snoozes.Save(wanted);
    deps.tables.Record({.feed = wanted.feed,
                        .type = control::EventType::kSnoozed,
                        .actor = wanted.by,
                        .message = fmt::format("Snoozed {} until {}: {}", wanted.subject(),
                                               FormatTime(wanted.until), wanted.reason),
                        .detail = control::details::Snooze{wanted.id}});
  });
  return wanted;
}

Snooze EndSnooze(const Deps& deps, const std::string& feed, const std::optional<FieldPath>& field,
                 const std::string& by) {
  std::optional<Snooze> snooze;
  deps.locks.Decide([&] {
    snooze = UnendedOn(deps.tables, feed, field);
    if (snooze) CloseSnooze(deps.tables, *snooze, deps.clock.Now(), by);
  });
  if (!snooze) {
    Fail(ErrorCode::kRefused, "there is no snooze of {}. `weir snoozes` lists them",
         Snooze{.feed = feed, .field = field}.subject());
  }
  return *snooze;
}

void EndDueSnoozes(const Deps& deps, Time now) {
  const auto is_due = [&](const Snooze& snooze) { return !snooze.InForce(now); };
  if (std::ranges::none_of(deps.tables.snoozes.Unended(""), is_due)) return;
  deps.locks.Decide([&] {
    for (Snooze& snooze : deps.tables.snoozes.Unended("")) {
      if (is_due(snooze)) CloseSnooze(deps.tables, snooze, now, "");
    }
  });
}

}  // namespace weir::contain
