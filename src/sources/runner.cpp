#include "sources/runner.h"

#include <algorithm>

#include "contain/containment.h"
#include "net/endpoint.h"
#include "sources/kafka/health.h"
#include "sources/source.h"

namespace weir::sources {
namespace {

using Part = control::SourceStates::Part;

class FeedIntake final : public SourceIntake {
 public:
  FeedIntake(const Deps& deps, std::string feed) : deps_(deps), feed_(std::move(feed)) {}

  Json State() override {
    const Json landing = Get(Part::kLanding);
    if (landing.is_null()) return Get(Part::kState);
    // The last run died while landing. Its state counts if, and only if, its batch reached the log.
    deps_.intake.WithLog([](log::SegmentLog&) {});
    const std::vector<control::Batch> named = deps_.tables.batches.Named(feed_, landing["name"].text());
    const bool landed = !named.empty() && named.back().sequence.value > landing["after"].AsInt();
    Save(landed ? landing["state"] : Get(Part::kState));
    return Get(Part::kState);
  }

  void Save(const Json& state) override {
    deps_.tables.database.Transaction([&] {
      Set(Part::kState, state);
      Set(Part::kLanding, nullptr);
    });
  }

  void Land(const std::string& name, ByteSource& bytes, const Json& state) override {
    if (!state.is_null()) {
      Set(Part::kLanding,
          Json::Object(
              {{"name", name}, {"after", deps_.tables.batches.End().sequence.value}, {"state", state}}));
    }
    landed_ += deps_.intake.Land({{.feed = feed_, .name = name, .bytes = &bytes}}).front().repeated ? 0 : 1;
    if (!state.is_null()) Save(state);
  }

  Json Get(Part part) { return deps_.tables.source_states.Get(feed_, part); }
  void Set(Part part, const Json& value) { deps_.tables.source_states.Set(feed_, part, value); }
  int64_t landed() const { return landed_; }

 private:
  const Deps& deps_;
  std::string feed_;
  int64_t landed_ = 0;
};

detect::Finding SourceFinding(const std::string& subject, std::string message) {
  return {.kind = detect::Kind::kSourceFailed,
          .severity = detect::Severity::kWarning,
          .subject = subject,
          .message = std::move(message)};
}

SourceContext ContextOf(const Deps& deps, const config::FeedOptions& feed, const std::string& config_folder,
                        const std::atomic<bool>* cancel) {
  return {deps.files,
          deps.clock,
          config_folder,
          JoinPath(deps.options.state.scratch(), "source-" + feed.name),
          record::AsFormerlyRead(feed.read, deps.tables.feeds.FormerReading(feed.name)),
          cancel};
}

// Raises each notice, ends those of `before` that no longer hold, and returns their subjects.
std::vector<std::string> ReportNotices(const contain::Deps& deps, const std::string& feed,
                                       const std::vector<SourceNotice>& notices,
                                       const std::vector<std::string>& before) {
  std::vector<std::string> subjects;
  for (const SourceNotice& notice : notices) {
    contain::Raise(deps, feed, SourceFinding(notice.subject, notice.message));
    subjects.push_back(notice.subject);
  }
  for (const std::string& subject : before) {
    if (std::find(subjects.begin(), subjects.end(), subject) != subjects.end()) continue;
    contain::Withdraw(
        deps, feed,
        SourceFinding(subject, fmt::format("The source's notice about {} no longer holds", subject)));
  }
  return subjects;
}

// Periods are counted from midnight UTC rather than from the last run, so that an hourly source which
// an hourly cron job drives is due each time, however the two drift.
bool IsSourceDue(const Json& schedule, Duration every, Time now) {
  if (schedule["ran"].is_null()) return true;
  const Time ran = FromMillis(schedule["ran"].AsInt());
  if (now < ran) return true;  // The clock has gone back.
  if (schedule["failures"].IntOr(0) > 0) return now >= FromMillis(schedule["retry"].AsInt());
  return now.time_since_epoch() / every != ran.time_since_epoch() / every;
}

}  // namespace

int64_t RunSourceIfDue(const Deps& deps, const config::FeedOptions& feed, const std::string& config_folder,
                       Time now, const std::atomic<bool>* cancel) {
  const Setting setting = feed.setting["source"];
  const std::unique_ptr<Source> source = MakeSource(setting);
  if (!source) return 0;
  const Duration every = setting["every"] ? net::ParseInterval(setting["every"]) : source->default_every();
  FeedIntake intake(deps, feed.name);
  const Json before = intake.Get(Part::kSchedule);
  const bool unscheduled = every == Duration(0);
  if (!unscheduled && !IsSourceDue(before, every, now)) return 0;

  Json schedule =
      Json::Object({{"ran", unscheduled ? Json() : Json(ToMillis(now))}, {"notices", before["notices"]}});
  try {
    const std::vector<SourceNotice> notices =
        source->Fetch(ContextOf(deps, feed, config_folder, cancel), intake);
    contain::Withdraw(deps, feed.name, SourceFinding("", "The source works again"));
    schedule.Set("notices", ReportNotices(deps, feed.name, notices, before["notices"].AsStrings()));
  } catch (const Error& error) {
    if (cancel != nullptr && cancel->load()) return intake.landed();
    contain::Raise(deps, feed.name, SourceFinding("", fmt::format("The source failed: {}", error.what())));
    if (unscheduled) return intake.landed();
    const int64_t failures = schedule.Set("failures", before["failures"].IntOr(0) + 1).AsInt();
    Duration wait =
        net::Backoff(failures, std::min<Duration>(every, std::chrono::seconds(30)), std::chrono::minutes(15));
    if (const auto* throttled = dynamic_cast<const SourceThrottled*>(&error)) {
      wait = std::max(wait, std::min<Duration>(throttled->wait(), std::chrono::days(1)));
    }
    schedule.Set("retry", ToMillis(std::max(now, deps.clock.Now()) + wait));
  }
  if (schedule != before) intake.Set(Part::kSchedule, schedule);
  return intake.landed();
}

std::vector<record::BatchFile> HistoryOfSource(const Deps& deps, const config::FeedOptions& feed) {
  const std::unique_ptr<Source> source = MakeSource(feed.setting["source"]);
  return source ? source->History(ContextOf(deps, feed, "", nullptr), feed.detect.time)
                : std::vector<record::BatchFile>();
}

std::optional<std::string> CheckSource(const Deps& deps, const config::FeedOptions& feed,
                                       const std::string& config_folder) {
  if (feed.topic) return CheckTopic(deps.options, deps.tables, feed);
  const std::unique_ptr<Source> source = MakeSource(feed.setting["source"]);
  return source ? source->Check(ContextOf(deps, feed, config_folder, nullptr)) : std::nullopt;
}

}  // namespace weir::sources
